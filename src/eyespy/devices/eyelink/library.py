"""SR Research's pylink, which is optional and so is imported late."""

from typing import Any

from eyespy.common.errors import DeviceError
from eyespy.devices.libraries import load_library


def load_pylink() -> Any:
    try:
        pylink = load_library("pylink", "eyelink")
    except DeviceError as fault:
        raise DeviceError(f"{fault} To try a task without a tracker, add --dummy.") from None
    if not hasattr(pylink, "EyeLink"):
        raise DeviceError(
            "The installed 'pylink' is another package than SR Research's. Uninstall it, then: "
            "pip install sr-research-pylink"
        )
    return pylink
