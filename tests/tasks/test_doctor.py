import pytest

from eyespy.common.errors import DeviceError
from eyespy.lab import doctor
from eyespy.simulation.clock import VirtualClock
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
