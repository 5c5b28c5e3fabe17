"""The simulated participant in whole sessions of the real tasks."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image
from scipy.signal import correlate
from scipy.stats import ttest_ind

from eyespy.devices.interfaces import Cue
from eyespy.recordings.read import read_recording
from eyespy.simulation.faults import Timing
from eyespy.simulation.rigs import virtual_rig, with_simulated_host
from eyespy.speech.clips import shipped_clips
from eyespy.stimuli.build import build_stimuli
from eyespy.stimuli.new_study import write_template
from eyespy.study import journal
from eyespy.study.clock_fit import fit_clock
from eyespy.study.session import SessionRecord
from eyespy.tasks.assignment import named_assignment
from eyespy.tasks.planning import open_task, plan_session
from eyespy.tasks.session import run_task
from eyespy.tasks.session_folder import create_session
from tests.stimuli.studies import edited, small_study

ONE_CONDITION = {"conditions": [{"name": "A", "ink_grey": 210}]}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "study"
    return small_study(folder, 6, settings=ONE_CONDITION, rig={"audio": {"rate_hz": 16_000}})


def begin(study, code, task):
    assignment = named_assignment(study.settings, study.settings.conditions[0].name)
    start = plan_session(open_task(study, task), code, "simulated", assignment, 5)
    return create_session(study, start)


def take_part(study, folder, watcher=None, **options):
    rig = virtual_rig(study, folder, folder.parent / "host", **options)
    rig.display.watchers += [watcher] if watcher else []
    devices = rig.devices()
    run_task(with_simulated_host(study), folder, devices)
    return rig


def truth_of(rig, folder):
    rig.participant.write_truth()
    return pd.read_csv(folder / "truth.csv", dtype={"answer": str})


def assert_truth_is_in_the_wavs(study, folder, truth, within_ms):
    """Find each true answer's clip in its WAV by correlation, which needs none of our detectors."""
    trials = {done.trial: done for done in SessionRecord.open(folder).trials}
    assert list(truth["trial"]) == [trial for trial in trials for _ in range(2)]
    for row in truth.dropna().itertuples():
        done, found = trials[row.trial], []
        wav = soundfile.read(folder / done.wav)[0]
        first = 16 * int(study.settings.verbal.windows_ms[row.prompt - 1][0])
        for path in shipped_clips()[study.settings.answers.words[row.answer][0]].values():
            clip = soundfile.read(path)[0]
            match = correlate(wav[first : first + 40_000], clip, "valid")
            at = first + match.argmax()
            found.append((np.corrcoef(wav[at : at + len(clip)], clip)[0, 1], at))
        likeness, at = max(found)
        onset_ms = done.audio_start_local_ms + (at / 16 + 10) * done.audio_speed
        assert likeness > 0.7
        assert onset_ms - done.onset_local_ms == pytest.approx(row.onset_ms, abs=within_ms)


@pytest.fixture(scope="module")
def verbal(study):
    folder = begin(study, "P1", "verbal")
    return take_part(study, folder, seed=1), folder


def test_true_answers_are_in_the_wavs_at_their_times(study, verbal):
    rig, folder = verbal

    assert_truth_is_in_the_wavs(study, folder, truth_of(rig, folder), within_ms=1)
    assert not list(folder.glob("truth.jsonl"))
    assert rig.pylink.host.rejected == []


def test_that_holds_without_timestamps_and_with_unreported_latency(study):
    folder = begin(study, "P2", "verbal")
    rig = take_part(study, folder, timing=Timing(adc_timestamps=False, unreported_input_ms=80))

    assert_truth_is_in_the_wavs(study, folder, truth_of(rig, folder), within_ms=3)


def test_the_truth_is_right_after_an_interruption_and_a_resume_with_another_seed(study):
    folder = begin(study, "P3", "verbal")

    def interrupt(scene, _):
        if scene.cue.asks == "verbal" and scene.cue.trial == 4:
            raise KeyboardInterrupt

    take_part(study, folder, interrupt, seed=1)
    assert len(SessionRecord.open(folder).trials) == 3
    rig = take_part(study, folder, seed=2)

    assert SessionRecord.open(folder).finished
    assert_truth_is_in_the_wavs(study, folder, truth_of(rig, folder), within_ms=1)


def test_keyed_answers_are_the_truth_and_follow_the_seed(study):
    tables = []
    for code, seed in (("M1", 1), ("M2", 1), ("M3", 2)):
        folder = begin(study, code, "manual")
        tables.append(truth_of(take_part(study, folder, seed=seed), folder))
        trials = SessionRecord.open(folder).trials
        assert list(tables[-1]["answer"]) == [done.key_answer for done in trials]
        pressed_ms = [done.key_local_ms - done.onset_local_ms for done in trials]
        assert list(tables[-1]["onset_ms"]) == pytest.approx(pressed_ms, abs=0.01)

    assert tables[0].equals(tables[1])
    assert not tables[0].equals(tables[2])


def test_gaze_waits_at_the_centre_and_moves_only_after_the_stimulus(verbal):
    session = SessionRecord.open(verbal[1])
    recording = read_recording(verbal[1] / session.parts[0].edf)
    fit = fit_clock(pair for done in session.trials for pair in done.clock_pairs_ms)
    samples = recording.samples
    off_px = np.hypot(samples["right_x_px"] - 512, samples["right_y_px"] - 384)

    for done in session.trials:
        trial_ms = samples["time_ms"] - fit.to_tracker(done.onset_local_ms)
        assert off_px[trial_ms.between(-300, 170)].median() < 30
        assert off_px[trial_ms.between(400, 6000)].median() > 60


def test_gaze_before_an_answer_depends_on_that_answer(study, tmp_path):
    folder = begin(study, "G", "verbal")
    rig = virtual_rig(study, folder, tmp_path / "host")
    planned = next(p for p in SessionRecord.open(folder).start.order if p.stimulus == "test-4370")
    places_px = {"4": [], "9": []}
    for trial in range(1, 61):
        scene = rig.display.prepare(cue=Cue("verbal", trial, planned=planned))
        flip_ms = rig.display.show(scene)
        for answer, onset_ms in journal.read(folder / "truth.jsonl")[-1]["answers"]:
            trace = rig.participant.eyes.trace(flip_ms + onset_ms + np.arange(-500.0, 0, 20))
            places_px[answer].append(np.nanmean(trace[:, 0]))
        rig.clock.sleep_ms(8000)

    assert ttest_ind(places_px["4"], places_px["9"]).pvalue < 0.001


def test_another_studys_colours_are_spoken_and_keyed(tmp_path):
    colours = ["red", "green", "blue"]
    changes = {
        "answers": {"words": {colour: [colour] for colour in colours}},
        "manual": {"keys": {colour: colour[0] for colour in colours}},
        "verbal": {"windows_ms": [[0, 1200], [2000, 3000]], "duration_ms": 3000},
        "conditions": [{"name": "A"}],
    }
    study = edited(write_template(tmp_path, "digits"), changes, {"audio": {"rate_hz": 16_000}})
    rows = ["stimulus,label,type,block,tasks,image"]
    for colour in colours:
        Image.new("RGB", (90, 60), colour).save(study.stimuli / f"{colour}.png")
        rows.append(f"{colour},{colour},easy,test,verbal manual,{colour}.png")
    (study.stimuli / "stimuli.csv").write_text("\n".join(rows))
    build_stimuli(study)
    spoken, keyed = begin(study, "C", "verbal"), begin(study, "C", "manual")

    assert_truth_is_in_the_wavs(study, spoken, truth_of(take_part(study, spoken), spoken), 1)
    take_part(study, keyed)
    assert {(t.stimulus, t.key_answer) for t in SessionRecord.open(keyed).trials} == {
        (colour, colour) for colour in colours
    }


def test_the_vendors_library_reads_the_hosts_file_as_we_do(verbal):
    eyelinkio = pytest.importorskip("eyelinkio")
    path = verbal[1] / SessionRecord.open(verbal[1]).parts[0].edf
    theirs, ours = eyelinkio.read_edf(path), read_recording(path)

    assert theirs["info"]["sfreq"] == 500
    row = theirs["info"]["sample_fields"].index("xpos_right")
    np.testing.assert_allclose(theirs["samples"][row], ours.samples["right_x_px"], atol=1e-3)
    for events in ("fixations", "saccades", "blinks"):
        assert len(theirs["discrete"][events]) == len(getattr(ours, events)) > 0
    assert len(theirs["info"]["calibrations"]) == len(ours.validations) == 4


def test_in_a_viewing_study_gaze_depends_on_the_picture_and_there_is_no_truth(tmp_path):
    study = small_study(tmp_path / "study", 3, template="viewing")
    centres_px = {}
    for seed in range(3):
        folder = begin(study, f"V{seed}", "viewing")
        take_part(study, folder, seed=seed).participant.write_truth()
        session = SessionRecord.open(folder)
        fixations = read_recording(folder / session.parts[0].edf).fixations
        fit = fit_clock(pair for done in session.trials for pair in done.clock_pairs_ms)
        for done in session.trials:
            during = (fixations["start_ms"] - fit.to_tracker(done.onset_local_ms)).between(0, 5000)
            centre_px = fixations.loc[during, ["x_px", "y_px"]].mean()
            centres_px.setdefault(done.stimulus, []).append(centre_px)
        assert not list(folder.glob("truth*"))
    by_picture = np.array(list(centres_px.values()))

    assert by_picture.mean(axis=1).var(axis=0).sum() > by_picture.var(axis=1).mean(axis=0).sum()
