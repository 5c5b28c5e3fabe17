import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests.rig import MissingRig, virtual_screen, virtual_sound

SHARED = Path(__file__).parents[2] / "shared"

# The first model stands in for the larger one, which is a gigabyte to fetch; in subprocesses too.
os.environ["EYESPY_SECOND_MODEL"] = "openai/whisper-base"
# A shell's background job ignores Ctrl-C, and would pass that on to the programs under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public recordings, voices, digits and scanpaths beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the public test data is absent")
    return SHARED / "data"


def _started(device, installed=True):
    """``installed`` says that scripts/test can install the device wherever there is apt."""
    try:
        with device() as running:
            yield running
    except MissingRig as fault:
        promised = installed and os.environ.get("EYESPY_REQUIRE_RIG") == "1"
        required = promised or os.environ.get("CI") == "true"
        (pytest.fail if required else pytest.skip)(str(fault))


@pytest.fixture(scope="session")
def xvfb():
    """The name of a virtual 1024x768 screen, which DISPLAY points at."""
    yield from _started(virtual_screen)


@pytest.fixture(scope="session")
def pulse():
    """A virtual loudspeaker and microphone, which PortAudio uses by default."""
    yield from _started(virtual_sound)


@pytest.fixture(scope="session")
def chromium():
    from tests.browser.browser import chromium

    yield from _started(chromium)


@pytest.fixture(scope="session")
def firefox():
    from tests.browser.browser import firefox

    yield from _started(firefox, installed=False)


@pytest.fixture(params=["chromium", "firefox"])
def browser(request):
    """Each headless browser in turn, under Selenium."""
    from tests.browser.browser import console_faults

    running = request.getfixturevalue(request.param)
    yield running
    running.get("about:blank")
    console_faults(running)


@pytest.fixture(scope="session")
def analysed_once(tmp_path_factory):
    from eyespy.lab.simulating import simulate_participants
    from eyespy.pipeline.analyze import analyze
    from tests.stimuli.studies import small_study

    folder = tmp_path_factory.mktemp("analysed") / "étude one"
    conditions = [{"name": "A", "ink_grey": 0}, {"name": "B", "ink_grey": 210, "smoothed": True}]
    small_study(folder, n_test=5, settings={"conditions": conditions})
    simulate_participants(folder, 4, seed=1, jobs=1)
    analyze(folder, jobs=1)
    return folder


@pytest.fixture
def analysed(analysed_once, tmp_path, request, monkeypatch):
    """A copy, in another place, of a study of four simulated people with its results.

    Unless the test is marked ``rendered``, a new report's charts are made but saved as empty files.
    Matplotlib's layout and rendering are most of the time that it takes to analyse this again.
    """
    if not request.node.get_closest_marker("rendered"):
        monkeypatch.setattr("eyespy.report.figure_store.arranged", lambda figure: figure)
        monkeypatch.setattr("eyespy.report.figure_store.figure_bytes", lambda *_: b"")
    return shutil.copytree(analysed_once, tmp_path / "moved study")
