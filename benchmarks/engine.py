"""The engine: a busy screen's frames, ending by voice, and kills in the templates."""

import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.harness import Row
from benchmarks.voices import VOICES
from eyespy.pipeline.analyze import analyze
from eyespy.simulation import rigs
from eyespy.simulation.console import WatchedDisplay
from eyespy.simulation.host.machine import HostPc
from eyespy.simulation.voices import Voices
from eyespy.speech.audio import read_audio
from eyespy.speech.clips import MARGIN_MS, RATE_HZ
from eyespy.study.settings.speech import Answers
from eyespy.study.timeline import LISTEN_ON_MS
from eyespy.tasks.frames import Frames
from tests.conftest import SHARED
from tests.tasks.kills import kill_and_resume
from tests.tasks.listed import TEMPLATES, own_lab, short_template

_LISTENING = 'end = ["voice", "key"]\npause_ms = 400\n[[task.own.listen]]\nexpect = "{name}"\n'


def run(work: Path, quick: bool) -> Iterator[Row]:
    yield from frame_work(work / "frames" / "study", 5 if quick else 20)
    yield from voice_endings(work / "voice" / "study", 10 if quick else 200)
    for listen_on_ms in (0, LISTEN_ON_MS):
        folder = work / f"um-{listen_on_ms}" / "study"
        yield from hesitations(folder, 10 if quick else 100, listen_on_ms)
    yield from kills(work / "kills", 1 if quick else 4)


def frame_work(folder: Path, n_trials: int) -> Iterator[Row]:
    """Our CPU time from each flip to the next draw, at 60 Hz and 48 kHz on the virtual clock."""
    items = "".join(
        f'[[task.own.show]]\ntext = "{at}"\nat_deg = [{at % 10 * 3 - 13}, {at // 10 * 4 - 8}]\n'
        for at in range(50)
    )
    table = f"repeats = {n_trials}\n{_LISTENING}{items}"
    lab = own_lab(folder, table, "name\nred\n", {"audio": {"rate_hz": 48000}})
    work_ms: list[float] = []
    since_s, host_s = None, 0.0
    show, track, leave = WatchedDisplay.show, HostPc.track, Frames.__exit__
    enter, inside = Frames.__enter__, []

    def timed_show(*arguments):
        nonlocal since_s, host_s
        if since_s:
            work_ms.append(1000 * (time.thread_time() - since_s - host_s))
        flip_ms = show(*arguments)
        since_s, host_s = time.thread_time() if inside else None, 0.0
        return flip_ms

    def timed_track(*arguments):
        nonlocal host_s
        began_s = time.thread_time()
        result = track(*arguments)
        host_s += time.thread_time() - began_s
        return result

    def left(*arguments):
        nonlocal since_s
        since_s = None
        inside.clear()
        return leave(*arguments)

    with (
        mock.patch.object(rigs, "VIRTUAL_FRAME_HZ", 60),
        mock.patch.object(WatchedDisplay, "show", timed_show),
        mock.patch.object(HostPc, "track", timed_track),
        mock.patch.object(Frames, "__enter__", lambda own: (inside.append(1), enter(own))[1]),
        mock.patch.object(Frames, "__exit__", left),
    ):
        lab.run("own")
    yield Row("frames with 50 items", len(work_ms), "frames")
    for name, percent in (("median", 50), ("99th percentile", 99), ("worst", 100)):
        goal = "under 1" if percent == 99 else ""
        yield Row(f"our work a frame, {name}", np.percentile(work_ms, percent), "ms", goal=goal)


def voice_endings(folder: Path, n_trials: int) -> Iterator[Row]:
    """Real speakers' digits, whose ends come from the clean clips by an independent rule."""
    voices = Voices.open(Answers(), SHARED / "data/speech/digits16k")
    clips = [c for speakers in voices.clips.values() for takes in speakers.values() for c in takes]
    rng = np.random.default_rng(0)
    chosen = [clips[at] for at in rng.permutation(len(clips))[:n_trials]]
    lab = own_lab(folder, f"repeats = {len(chosen)}\n{_LISTENING}", "name\nred\n")

    def speak(scene, flip_ms):
        if scene.cue.planned:
            clip = chosen[scene.cue.trial - 1]
            lab.rig.keys.relent(0)
            lab.rig.sounddevice.mouth.hush()
            lab.rig.sounddevice.mouth.say(clip * 0.04 / clip.std(), flip_ms + 600)

    with mock.patch.object(rigs, "VIRTUAL_FRAME_HZ", 60):
        lab.run("own", watch=speak)
    ends_ms = [600 + len(clip) / 16 - MARGIN_MS + 400 for clip in chosen]
    trials = lab.session("own").trials
    late_ms = np.array([t.offset_local_ms - t.onset_local_ms for t in trials]) - ends_ms
    whole = [t.wav_print.duration_ms >= end - 400 for t, end in zip(trials, ends_ms, strict=True)]
    yield Row("trials that a real voice should end", len(trials), "trials")
    yield Row("end after the word's end and the pause, median", np.median(late_ms), "ms")
    yield Row("the same, earliest", late_ms.min(), "ms")
    yield Row("the same, latest", late_ms.max(), "ms", goal="under 150")
    yield Row("within 150 ms", 100 * np.mean(np.abs(late_ms) <= 150), "%")
    yield Row("WAVs with the whole word", 100 * np.mean(whole), "%", goal="100")


def hesitations(folder: Path, n_trials: int, listen_on_ms: int) -> Iterator[Row]:
    """A real digit comes 0.6 to 2.2 s after a real "em", "en" or "ah": names of letters."""
    voices = Voices.open(Answers(), SHARED / "data/speech/digits16k").clips
    clips = [(d, c) for d, speakers in voices.items() for takes in speakers.values() for c in takes]
    names = ("en/audio/M", "en/audio/N", "de/audio/M", "de/audio/N", "de/audio/A")
    ums = [read_audio(VOICES / f"letters-{name}.flac", RATE_HZ).samples for name in names]
    loud = (np.flatnonzero(np.abs(um) > 0.02 * np.abs(um).max()) for um in ums)
    ums = [um[at[0] : at[-1]] for um, at in zip(ums, loud, strict=True)]
    rng = np.random.default_rng(0)
    chosen = [clips[at] for at in rng.permutation(len(clips))[:n_trials]]
    table = f"gaze = false\nshuffle = false\nlisten_on_ms = {listen_on_ms}\n{_LISTENING}"
    lab = own_lab(folder, table, "name\n" + "\n".join(digit for digit, _ in chosen))

    def speak(scene, flip_ms):
        if scene.cue.planned:
            um, (_, word) = ums[scene.cue.trial % len(ums)], chosen[scene.cue.trial - 1]
            mouth, word_ms = lab.rig.sounddevice.mouth, 600 + len(um) / 16 + rng.uniform(600, 2200)
            lab.rig.keys.relent(0)
            mouth.hush()
            mouth.say(um * 0.03 / um.std(), flip_ms + 600)
            mouth.say(word * 0.04 / word.std(), flip_ms + word_ms)

    lab.run("own", watch=speak)
    answers = analyze(folder, jobs=1).table("answers")
    said = answers["answer"].eq(answers["label"]).fillna(False)
    counts = {
        "accepted and right": answers["correct"].sum(),
        "doubtful, with the right guess": (said & (answers["status"] == "doubtful")).sum(),
        "scored as wrong": (~answers["correct"]).sum(),
        "with a response time": answers["response_ms"].notna().sum(),
    }
    for name, count in counts.items():
        yield Row(f"listening on {listen_on_ms} ms after a hesitation: {name}", count, "answers")


def kills(work: Path, n_each: int) -> Iterator[Row]:
    """The check fails outright if a trial that was on the disk at a kill changes or doubles."""
    tallies = [
        kill_and_resume(short_template(work / name / "study", name, 8).root, n_each)
        for name in TEMPLATES
    ]
    yield Row("kills in the five templates", sum(tally.kills for tally in tallies), "kills")
    checked = sum(tally.trials_checked for tally in tallies)
    yield Row("finished trials found unchanged after a kill", checked, "trials")
