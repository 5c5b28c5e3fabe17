"""Which of PortAudio's devices the rig's microphone and loudspeaker are.

Windows lists each device once for every host API (MME, DirectSound, WASAPI, WDM-KS), and one
stream cannot span two of those. So a name alone is ambiguous to sounddevice.
"""

from collections.abc import Mapping
from typing import Any


def find_devices(sounddevice: Any, choices: Mapping[str, int | str]) -> list[int]:
    """Return a device's number for each of 'input' and 'output' in ``choices``, on one host API.

    A choice is a number, words from the names of device and host API, or empty for the default.
    A host API's name alone is its default device.
    The default host API is tried first. Raises ValueError if none has them all.
    """
    devices, apis = sounddevice.query_devices(), list(enumerate(sounddevice.query_hostapis()))
    for _, api in sorted(apis, key=lambda pair: pair[0] != sounddevice.default.hostapi):
        found = [_matches(devices, api, kind, str(choice)) for kind, choice in choices.items()]
        if not all(found):
            continue
        if several := next((numbers for numbers in found if len(numbers) > 1), None):
            names = ", ".join(repr(devices[number]["name"]) for number in several)
            raise ValueError(f"a name fits several devices: {names}")
        return [numbers[0] for numbers in found]
    wanted = (
        f"the {kind} {choice!r}" if choice != "" else f"an {kind}"
        for kind, choice in choices.items()
    )
    raise ValueError(f"no sound system has {' and '.join(wanted)}")


def _matches(devices: Any, api: Mapping[str, Any], kind: str, choice: str) -> list[int]:
    usable = [number for number in api["devices"] if devices[number][f"max_{kind}_channels"]]
    if not (choice := choice.strip().lower()):
        return [number for number in usable if number == api[f"default_{kind}_device"]]
    if choice.isdecimal():
        return [number for number in usable if number == int(choice)]
    if choice in api["name"].lower().split():
        return _matches(devices, api, kind, "")
    names = {number: devices[number]["name"].lower() for number in usable}
    return [number for number, name in names.items() if name == choice] or [
        number
        for number, name in names.items()
        if all(word in f"{name}, {api['name'].lower()}" for word in choice.split())
    ]
