import json
import os
import re
import subprocess
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import pytest

import eyespy.devices.eyelink
from tests.devices import c_results
from tests.devices.bench import Bench


@pytest.fixture
def real_pylink(no_network):
    """Python with pylink, which scripts/test installs where no other test can import it."""
    path = [str(Path(sys.prefix, "pylink")), *sys.path]
    if PathFinder.find_spec("pylink", path) is None:
        pytest.skip("needs sr-research-pylink, which scripts/test installs")
    return [*no_network, "env", f"PYTHONPATH={os.pathsep.join(path)}", sys.executable]


def calls_of_the_driver():
    folder = Path(eyespy.devices.eyelink.__file__).parent
    source = "".join(path.read_text() for path in folder.glob("*.py"))
    return set(re.findall(r"\b_?link\.([a-z]+[A-Z]\w+|close)\(", source))


def outcomes_on_our_host(folder):
    bench = Bench(folder)

    def plant(call, code):
        bench.faults.results[call] = [code] if code is not None else []

    return c_results.outcomes(bench.pylink.EyeLink("simulated"), plant)


def test_the_table_has_every_call_and_our_host_raises_as_pylink_was_seen_to(tmp_path):
    assert set(c_results.CALLS) == calls_of_the_driver()
    ours = outcomes_on_our_host(tmp_path)
    assert ours["doDriftCorrect 27"] == ours["doTrackerSetup 27"]
    assert ours["doDriftCorrect 27"] == "RuntimeError('Escape key pressed')"
    assert ours["sendCommand 1"] == "RuntimeError('Unknown Command')"
    assert (ours["sendCommand 1000"], ours["isRecording -1"]) == ("1000", "-1")


def test_our_host_and_real_pylink_make_the_same_of_each_c_result(tmp_path, real_pylink):
    source, library, found = (tmp_path / name for name in ("c.c", "c.so", "found.json"))
    source.write_text(c_results.c_source())
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    env = os.environ | {"LD_PRELOAD": str(library)}
    command = [*real_pylink, c_results.__file__, found]
    subprocess.run(command, check=True, timeout=60, env=env, cwd=tmp_path)
    theirs, ours = json.loads(found.read_text()), outcomes_on_our_host(tmp_path)
    assert {row: theirs[row] for row in ours if ours[row] != theirs[row]} == {}


def test_every_call_of_the_driver_fits_the_real_pylink(tmp_path, real_pylink):
    probe = Path(__file__).with_name("pylink_probe.py")
    subprocess.run([*real_pylink, probe, tmp_path], check=True, timeout=60)
    found = json.loads((tmp_path / "found.json").read_text())
    assert set(found["called"]) == calls_of_the_driver()
    assert found["raised"] == ["QuitRequested", "KeyboardInterrupt", "ZeroDivisionError"]
