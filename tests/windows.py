"""What scripts/test-windows runs, from Linux's Python, once Wine has a Windows one."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import pandas as pd
from huggingface_hub.constants import HF_HUB_CACHE

from eyespy.pipeline.analyze import analyze
from eyespy.speech.recognition.model_files import find_model
from eyespy.study.session import SessionRecord
from eyespy.study.settings.speech import Answers
from tests.rig import virtual_screen, virtual_sound
from tests.tasks.virtual import assert_whole, quick_study

ONSETS_MS = 4


def on_wine(path):
    return "Z:" + str(path).replace("/", "\\")


def windows(python, *arguments, check=True):
    """Run Windows Python. It cannot write to a file or terminal of Linux, but can to a pipe."""
    unset = dict.fromkeys(["CI", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE"], "")
    env = os.environ | unset | {"HF_HUB_CACHE": on_wine(HF_HUB_CACHE)}
    command = ["wine", python, "-u", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=env, **pipes) as process:
        process.stdin.close()
        while chunk := process.stdout.read1():
            os.write(1, chunk)
    if check and process.returncode:
        sys.exit(f"On Windows, {' '.join(arguments)} ended with status {process.returncode}.")
    return process.returncode


def demo_agrees_with_linux(python, folder):
    windows(python, "-m", "eyespy", "demo", on_wine(folder / "démo"), "--participants", "2")
    afresh = shutil.ignore_patterns("results", ".cache")
    analyze(shutil.copytree(folder / "démo", folder / "linux", ignore=afresh), jobs=1)
    theirs, ours = (
        pd.read_csv(folder / name / "results/answers.csv") for name in ("démo", "linux")
    )
    same = ["participant", "task", "trial", "prompt", "answer", "status"]
    pd.testing.assert_frame_equal(theirs[same], ours[same])
    pd.testing.assert_series_equal(theirs["onset_ms"], ours["onset_ms"], rtol=0, atol=ONSETS_MS)
    worst_ms = (theirs["onset_ms"] - ours["onset_ms"]).abs().max()
    print(f"All {len(ours)} answers equal Linux's; onsets differ by {worst_ms:.2f} ms at most.")


def live_session(python, folder):
    # Wine's sound needs a long buffer. The rate is not the device's, so WASAPI must convert.
    audio = {"microphone": "WASAPI", "loudspeaker": "WASAPI", "buffer_ms": 400, "rate_hz": 44100}
    study = quick_study(folder / "live é", rig={"audio": audio}, n_practice=0)
    run = ["run", on_wine(study.root), "verbal", "--participant", "P01", "--autopilot"]
    windows(python, "-m", "eyespy", *run)
    session = SessionRecord.open(study.root / "data/P01/verbal")
    assert_whole(session)
    assert any(heard for trial in session.trials for heard in trial.on_time)
    # This microphone does not hear the loudspeaker, and WASAPI's timestamps are not believed.
    assert session.parts[0].audio_placed is False


def tests(python, folder, chosen):
    report = folder / "tests.xml"
    options = ["-q", "-m", "not realtime", "-p", "no:cacheprovider"]
    options += chosen or ["-n", str(min(os.cpu_count() or 1, 4)), "--dist", "loadfile"]
    with mock.patch.dict(os.environ, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1"):
        status = windows(
            python, "-m", "pytest", *options, f"--junitxml={on_wine(report)}", check=False
        )
    counts = ElementTree.parse(report).find("testsuite").attrib
    failed, skipped = int(counts["failures"]) + int(counts["errors"]), int(counts["skipped"])
    passed = int(counts["tests"]) - failed - skipped
    print(f"On Windows Python: {passed} tests passed, {failed} failed, {skipped} skipped.")
    return status


def main(python, *chosen):
    find_model(Answers().model)  # Wine only pretends to make the links of the hub's cache.
    with tempfile.TemporaryDirectory() as scratch, virtual_screen(), virtual_sound():
        try:
            if not chosen:
                demo_agrees_with_linux(python, Path(scratch))
                live_session(python, Path(scratch))
            return tests(python, Path(scratch), chosen)
        finally:
            subprocess.run(["wineserver", "--kill"])  # Only this prefix's.


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    sys.exit(main(*sys.argv[1:]))
