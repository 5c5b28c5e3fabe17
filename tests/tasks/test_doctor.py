import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from eyespy.common.errors import DeviceError, InputError
from eyespy.lab import bundle, doctor
from eyespy.simulation.clock import VirtualClock
from eyespy.simulation.sound import VirtualSounddevice
from tests.devices.bench import Bench
from tests.stimuli.studies import edited


@pytest.mark.parametrize(
    ("settings", "needed"),
    [
        ({"tasks": ["verbal", "manual"]}, ["microphone", "tracker"]),
        ({"tasks": ["viewing"]}, ["tracker"]),
        ({"tasks": ["manual"]}, ["loudspeaker"]),
        ({"tasks": ["manual"], "manual": {"feedback": False}}, []),
    ],
)
def test_the_doctor_misses_only_the_devices_that_the_tasks_use(lab, monkeypatch, settings, needed):
    def absent(*_, **__):
        raise DeviceError("absent")

    for name in ("open_window", "load_sounddevice", "load_driver"):
        monkeypatch.setattr(doctor, name, absent)
    monkeypatch.setattr(doctor, "SystemClock", VirtualClock)
    edited(lab.study, settings, {"backup_folder": "unplugged/copies"})

    checks = doctor.check_study_rig(lab.root, interactive=False)

    failed = [check.name for check in checks if not check.passed]
    assert failed == ["backup folder", "screen", *needed]


@pytest.fixture
def virtual_devices(tmp_path, monkeypatch):
    bench = Bench(tmp_path / "bench")
    monkeypatch.setattr(doctor, "SystemClock", lambda: bench.clock)
    monkeypatch.setattr(doctor, "open_window", lambda *_, **__: (bench.display, bench.keys))
    for module in (doctor, bundle):
        monkeypatch.setattr(module, "load_sounddevice", lambda: bench.card)


def test_the_bundle_has_the_rig_and_the_calls_and_nothing_of_a_participant(
    lab, tmp_path, virtual_devices
):
    lab.run("verbal", "Zelda77")
    path = tmp_path / "rig é.zip"
    for _ in range(2):  # A bundle may replace an earlier one.
        found = list(doctor.check_study_rig(lab.root, dummy=True, interactive=False, bundle=path))

    with zipfile.ZipFile(path) as saved:
        files = {name: saved.read(name) for name in saved.namelist()}
    assert sorted(name.partition(".")[2] for name in files) == [
        *("edf", "json", "json", "link.asc", "toml", "tsv", "txt")
    ]
    assert files["checks.txt"].decode().splitlines() == [str(check) for check in found[:-1]]
    assert b"\tstartRecording\t(1, 1, 1, 1)\t0" in files["tracker-calls.tsv"]
    assert json.loads(files["versions.json"])["packages"]["numpy"] == np.__version__
    assert json.loads(files["sound-devices.json"])[0]["hostapi"] == "ALSA"
    for private in (b"Zelda77", b"RIFF", str(lab.root).encode()):
        assert not any(private in content for content in files.values())


def test_the_bundle_names_no_folder(lab, tmp_path, virtual_devices, monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError(str(Path.home() / "x").replace("/", "\\\\"))

    monkeypatch.setattr(Path, "home", lambda: Path("/Users/Zelda"))
    monkeypatch.setattr(doctor, "open_window", refuse)
    rig = {"backup_folder": "/unplugged/Zelda/copies", "luminance": {"file": r"D:\Zelda\lux.csv"}}
    edited(lab.study, {}, rig)
    with pytest.raises(RuntimeError):
        list(doctor.check_study_rig(lab.root, dummy=True, bundle=tmp_path / "rig.zip"))
    with zipfile.ZipFile(tmp_path / "rig.zip") as saved:
        text = b"".join(map(saved.read, saved.namelist())).decode()
    assert "BACKUP" in text and "lux.csv" in text and 'File "test_doctor.py"' in text
    assert "Zelda" not in text


@pytest.mark.parametrize("choice", ["zoë", "Zoë's lost one"])
def test_the_bundle_names_no_device_s_owner(lab, tmp_path, virtual_devices, monkeypatch, choice):
    channels = {"hostapi": 0, "max_input_channels": 1, "max_output_channels": 2}
    devices = [{"name": name, **channels} for name in ("Zoë's AirPods", "USB Headset (ZOË 2)")]
    api = {"name": "ALSA", "devices": [0, 1], "default_output_device": 0}
    monkeypatch.setattr(VirtualSounddevice, "query_devices", lambda _: devices)
    monkeypatch.setattr(VirtualSounddevice, "query_hostapis", lambda _: [api])
    edited(lab.study, {}, {"audio": {"microphone": choice}})
    path = tmp_path / "rig.zip"

    found = list(doctor.check_study_rig(lab.root, dummy=True, interactive=False, bundle=path))

    assert any("Zoë" in check.text for check in found)
    with zipfile.ZipFile(path) as saved:
        files = {name: saved.read(name).decode(errors="ignore") for name in saved.namelist()}
    assert not any("zoë" in text.lower() for text in files.values())
    names = [device["name"] for device in json.loads(files["sound-devices.json"])]
    assert names == ["<1>'<2> AirPods", "USB Headset (<1> 2)"]
    assert 'microphone = "<1>' in files["rig.toml"]


def test_a_crash_of_the_doctor_is_in_the_bundle(lab, tmp_path, virtual_devices, monkeypatch):
    monkeypatch.setattr(doctor, "open_window", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        list(doctor.check_study_rig(lab.root, dummy=True, bundle=tmp_path / "rig.zip"))
    assert "ZeroDivisionError" in zipfile.Path(tmp_path / "rig.zip", "checks.txt").read_text()


def test_a_bundle_replaces_no_other_file(lab):
    with pytest.raises(InputError, match="there already"):
        list(doctor.check_study_rig(lab.root, dummy=True, bundle=lab.root / "study.toml"))
