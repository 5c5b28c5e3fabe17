"""SR Research's pylink, which is optional and so is imported late."""

import contextlib
import importlib
import io
from types import ModuleType

from eyespy.common.errors import DeviceError, install_hint


def load_pylink() -> ModuleType:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # It prints a banner.
            pylink = importlib.import_module("pylink")
    except ImportError:
        raise DeviceError(
            f"The tracker needs SR Research's pylink. {install_hint('eyelink')} "
            "To try a task without a tracker, add --dummy."
        ) from None
    if not hasattr(pylink, "EyeLink"):
        raise DeviceError(
            "The installed 'pylink' is another package than SR Research's. Uninstall it, then: "
            "pip install sr-research-pylink"
        )
    return pylink
