"""Each fault pauses or ends a session with its cause and next step, and loses no trial."""

import errno
import os
import shutil
from types import SimpleNamespace

import pytest

from eyespy.common.errors import DeviceError, InputError
from eyespy.common.files import digest
from eyespy.devices import disk
from eyespy.devices.audio.listening import LiveVoiceKey
from eyespy.lab.roster import study_status
from eyespy.recordings.read import read_recording
from eyespy.study import journal
from eyespy.study.records import Interrupted, Skipped
from eyespy.tasks import log, transfer
from tests.stimuli.studies import edited
from tests.tasks.virtual import assert_whole, at_trial, interrupt, says

FAULTS = {
    "lost link": ("link_lost", True, False, "Ethernet cable"),
    "dead microphone": ("microphone", "dead", "ok", "plug"),
    "silent microphone": ("microphone", "silent", "ok", "mute switch"),
}


@pytest.mark.parametrize("task", ["verbal", "manual", "viewing"])
def test_ctrl_c_ends_with_the_command_that_resumes(lab, task):
    stopped = lab.run(task, pilot=True, watch=at_trial(2, interrupt))

    assert (stopped.finished, stopped.test_trials) == (False, 1)
    assert "Ctrl-C" in stopped.faults[0]
    assert stopped.faults[1].endswith(f'{task} --participant "P01" --pilot --resume')
    assert len(stopped.faults) == 2, "the recording was fetched"

    assert not lab.run(task, pilot=True, resume=True).faults
    session = lab.session(task)
    assert_whole(session)
    marks = [(trial.part, trial.after_interruption) for trial in session.trials]
    assert marks == [(1, False), (2, True), (2, False)]
    assert lab.study.settings.texts.resumed in lab.texts()


@pytest.mark.parametrize(
    ("presses", "reply", "finished_trials", "cut_short"),
    [(1, "y", 2, 0), (1, "n", 3, 0), (2, "y", 1, 1), (2, "n", 3, 1)],
)
def test_the_quit_key_asks_first(lab, presses, reply, finished_trials, cut_short):
    press = at_trial(2, lambda: [lab.rig.keys.press("q") for _ in range(presses)])

    def watch(scene, flip_ms):
        press(scene, flip_ms)
        if says(scene, "End the session?"):
            lab.rig.keys.press(reply, flip_ms + 300)

    summary = lab.run(watch=watch)

    assert (summary.test_trials, summary.finished) == (finished_trials, reply == "n")
    causes = [entry.cause for entry in lab.session().of(Interrupted)]
    assert sum("cut short" in cause for cause in causes) == cut_short
    assert reply == "n" or "quit key" in summary.faults[0]


def test_the_quit_key_works_at_the_drift_dot(lab):
    def watch(scene, flip_ms):
        if scene.cue.asks == "drift_target":
            lab.rig.keys.press("q")
        if says(scene, "End the session?"):
            lab.rig.keys.press("y")

    assert "quit key" in lab.run("viewing", watch=watch).faults[0]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_pauses_and_the_session_goes_on_once_it_is_mended(lab, name):
    field, broken, mended, advice = FAULTS[name]
    plant = at_trial(2, lambda: setattr(lab.faults, field, broken))

    def watch(scene, flip_ms):
        plant(scene, flip_ms)
        if says(scene, "Paused"):
            assert says(scene, advice)
            setattr(lab.faults, field, mended)

    assert not lab.run(watch=watch).faults
    assert_whole(lab.session())
    assert [trial.part for trial in lab.session().trials] == [1, 2, 2]


@pytest.mark.parametrize("name", FAULTS)
def test_a_lasting_fault_ends_the_session_and_it_can_be_resumed(lab, name):
    field, broken, mended, advice = FAULTS[name]

    stopped = lab.run(watch=at_trial(2, lambda: setattr(lab.faults, field, broken)))

    assert advice in stopped.faults[0] and "--resume" in stopped.faults[1]
    setattr(lab.faults, field, mended)
    assert not lab.run(resume=True).faults
    assert_whole(lab.session())


def test_a_tracker_that_never_answers_leaves_no_session_behind(lab):
    lab.faults.link_lost = True
    with pytest.raises(DeviceError, match=r"(?s)does not answer.*has not begun"):
        lab.run("viewing")
    assert not (lab.root / "data" / "P01").exists()

    lab.faults.link_lost = False
    assert lab.run("viewing").finished


def test_rehearsals_stay_where_they_were_if_the_real_session_never_begins(lab):
    lab.run("viewing", dummy=True)
    lab.faults.link_lost = True
    with pytest.raises(DeviceError, match="has not begun"):
        lab.run("viewing")

    assert lab.session("viewing").start.kind == "simulated"
    assert not (lab.root / "set-aside").exists()
    assert not any("Paused" in text for text in lab.texts())


def test_an_unforeseen_fault_still_ends_with_a_backup_and_the_way_on(lab, tmp_path):
    edited(lab.study, rig={"backup_folder": str(tmp_path / "copies")})

    stopped = lab.run("viewing", watch=at_trial(2, lambda: 1 / 0))

    assert "ZeroDivisionError" in stopped.faults[0] and "--resume" in stopped.faults[1]
    assert len(list(stopped.backup.glob("*.edf"))) == 1
    edited(lab.study, rig={"tracker": {"rate_hz": 500}})
    assert not lab.run("viewing", resume=True).faults
    assert_whole(lab.session("viewing"))
    first, second = lab.session("viewing").parts
    assert first.rig is None and second.rig["tracker"]["rate_hz"] == 500


@pytest.mark.parametrize("comes_back", [True, False])
def test_a_disk_that_is_pulled_out_pauses_and_starts_no_second_journal(lab, tmp_path, comes_back):
    folder, away = lab.root / "data/P01/manual", tmp_path / "away"
    pull = at_trial(2, lambda: folder.rename(away))

    def watch(scene, flip_ms):
        pull(scene, flip_ms)
        if says(scene, "Paused") and comes_back:
            away.rename(folder)

    if not comes_back:
        with pytest.raises(DeviceError, match=r"(?s)connected.*--resume"):
            lab.run("manual", pilot=True, watch=watch)
        assert not (folder / "journal.jsonl").exists()
        shutil.copytree(away, folder, dirs_exist_ok=True)
    assert not lab.run(
        "manual", pilot=True, watch=watch if comes_back else None, resume=not comes_back
    ).faults
    assert_whole(lab.session("manual"))


def test_only_a_rehearsal_of_the_manual_task_goes_on_without_its_sounds(lab, monkeypatch, caplog):
    def absent(*_, **__):
        raise DeviceError("No loudspeaker.")

    monkeypatch.setattr("eyespy.tasks.session.AudioStream", absent)
    with pytest.raises(DeviceError, match="No loudspeaker"):
        lab.run("manual", pilot=True)
    assert lab.run("manual", dummy=True).finished
    assert "without sound" in caplog.text


def test_a_backup_that_stops_halfway_is_not_taken_for_a_whole_one(lab, tmp_path, monkeypatch):
    edited(lab.study, rig={"backup_folder": str(tmp_path / "copies")})
    copy = transfer._copy

    def filling(source, *rest):
        if source.name == "trial-003.wav":
            raise OSError(errno.ENOSPC, "full")
        copy(source, *rest)

    monkeypatch.setattr(transfer, "_copy", filling)
    assert "backup failed" in lab.run().faults[0]
    assert study_status(lab.root).sessions["to_do"].tolist() == ["recover"]


def test_recover_renews_the_backup_even_if_the_tracker_is_off(lab, tmp_path):
    lab.faults.failed_transfers = 99
    lab.run("viewing")
    edited(lab.study, rig={"backup_folder": str(tmp_path / "copies")})
    lab.faults.link_lost = True

    summary = lab.recover("viewing")

    assert "does not answer" in summary.faults[0]
    assert len(list(summary.backup.glob("*.link.asc"))) == 1


def test_a_microphone_that_hears_no_voice_pauses_and_the_test_can_be_skipped(lab, monkeypatch):
    monkeypatch.setattr(LiveVoiceKey, "heard_since", lambda key, start_ms: False)

    def watch(scene, flip_ms):
        if scene.cue.asks == "say_continue" and any("no voice" in text for text in lab.texts()):
            lab.rig.keys.press("s")

    assert lab.run(watch=watch).finished
    assert [trial.part for trial in lab.session().trials] == [2, 2, 2]


def test_a_link_lost_after_the_last_trial_costs_no_repeat(lab):
    def watch(scene, flip_ms):
        lab.faults.link_lost |= says(scene, "last trial")

    summary = lab.run("viewing", watch=watch)

    assert summary.finished and "eyespy recover" in summary.faults[0]
    lab.faults.link_lost = False
    assert not lab.recover("viewing").faults
    assert_whole(lab.session("viewing"))


def test_a_disk_that_is_nearly_full_stops_before_anything_is_written(lab, monkeypatch):
    monkeypatch.setattr(disk.shutil, "disk_usage", lambda _: SimpleNamespace(free=1e6))
    with pytest.raises(DeviceError, match="Delete or move"):
        lab.run()
    assert not lab.study.session_folders()


@pytest.mark.parametrize("task", ["verbal", "manual"])
def test_a_disk_that_fills_in_a_trial_pauses_and_doubles_nothing(lab, monkeypatch, task):
    # In the manual task the entry is written and only its sync fails: it must count once.
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    plant = at_trial(2, lambda: monkeypatch.setattr(journal.os, "fsync", full))

    def watch(scene, flip_ms):
        plant(scene, flip_ms)
        if says(scene, "Paused"):
            assert says(scene, "Make room")
            monkeypatch.undo()

    assert not lab.run(task, pilot=True, watch=watch).faults
    assert len(lab.session(task).parts) == 2
    assert_whole(lab.session(task))


@pytest.mark.parametrize("fault", ["failed_transfers", "short_transfers"])
def test_a_failed_transfer_is_named_and_recovered(lab, fault):
    setattr(lab.faults, fault, 99)
    summary = lab.run("viewing")
    (part,) = lab.session("viewing").parts

    assert summary.finished and not (summary.folder / part.edf).exists()
    assert part.edf.upper() in summary.faults[0] and "eyespy recover" in summary.faults[0]
    assert len(read_recording(summary.folder / part.link_asc).blocks) == 3
    assert lab.recover("viewing").faults

    setattr(lab.faults, fault, 0)
    assert not lab.recover("viewing").faults
    assert len(read_recording(summary.folder / part.edf).blocks) == 3


def test_recover_replaces_an_edf_that_was_damaged_later(lab):
    edf = lab.run("viewing").folder / lab.session("viewing").parts[0].edf
    sound = edf.read_bytes()
    edf.write_bytes(sound[:1000])

    assert not lab.recover("viewing").faults
    assert edf.read_bytes() == sound


@pytest.mark.parametrize(("code", "trials"), [(1, 3), (2, 2)], ids=["repeat", "skip"])
def test_the_operator_can_repeat_or_skip_a_trial_at_the_host(lab, code, trials):
    summary = lab.run("viewing", watch=at_trial(2, lambda: setattr(lab.faults, "host_abort", code)))

    assert (summary.finished, summary.test_trials) == (True, trials)
    assert len(lab.session("viewing").of(Skipped)) == 3 - trials


def test_a_locked_trials_table_never_stops_a_session(lab, monkeypatch):
    def locked(path, table):
        raise PermissionError(errno.EACCES, "in use", path)

    monkeypatch.setattr(log, "write_table", locked)
    assert not lab.run("manual", pilot=True).faults


def test_the_backup_is_a_whole_copy_and_a_failed_one_is_made_later(lab, tmp_path):
    drive = tmp_path / "drive"
    edited(lab.study, rig={"backup_folder": str(drive / "copies")})
    with pytest.raises(DeviceError, match="Connect its disk"):
        lab.run("viewing")
    drive.mkdir()

    summary = lab.run("viewing", watch=at_trial(2, lambda: shutil.rmtree(drive)))
    assert summary.finished and "eyespy recover" in summary.faults[0]

    drive.mkdir()
    copy = lab.recover("viewing").backup

    def contents(folder):
        return {p.relative_to(folder): digest(p) for p in folder.rglob("*") if p.is_file()}

    assert contents(copy) == contents(summary.folder)


def test_resuming_keeps_the_settings_and_images_that_the_session_began_with(lab):
    lab.run("viewing", watch=at_trial(2, interrupt))
    edited(lab.study, {"viewing": {"duration_ms": 2000}})
    for images in ("A", "B", "viewing"):
        shutil.rmtree(lab.study.stimuli / images)

    lab.run("viewing", resume=True)

    lengths_ms = [t.offset_local_ms - t.onset_local_ms for t in lab.session("viewing").trials]
    assert lengths_ms == pytest.approx([800] * 3, abs=17)


def test_a_session_resumes_only_as_what_it_was(lab):
    with pytest.raises(InputError, match="no session has begun"):
        lab.run("viewing", resume=True)
    lab.run("viewing", watch=at_trial(1, interrupt), condition="a")
    lab.run("viewing", "D1", dummy=True, watch=at_trial(1, interrupt))

    for code, options, message in (
        ("P01", {"dummy": True}, "is real"),
        ("P01", {"pilot": True}, "is real"),
        ("D1", {}, "with --dummy"),
        ("P01", {"condition": "B"}, "keeps its condition"),
    ):
        with pytest.raises(InputError, match=message):
            lab.run("viewing", code, resume=True, **options)
    edited(lab.study, rig={"screen": {"distance_mm": 800}})
    with pytest.raises(InputError, match=r"\[screen\] has changed"):
        lab.run("viewing", resume=True)
