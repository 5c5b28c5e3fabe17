"""Importing the lab's libraries, which are optional, slow, and can fail in many ways."""

import contextlib
import importlib
import io
from typing import Any

from eyespy.common.errors import DeviceError, install_hint

_NO_SCREEN = ("NoSuchDisplayException", "NoSuchConfigException", "ContextException")


def load_library(name: str, extra: str) -> Any:
    """Return a module, or say truly why it cannot be had. ``extra`` is what installs it."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # pylink prints a banner.
            return importlib.import_module(name)
    except ModuleNotFoundError as fault:
        raise DeviceError(f"A live session needs {fault.name}. {install_hint(extra)}") from None
    except Exception as fault:
        # pyglet's own exceptions cannot be imported without a screen.
        if (kind := type(fault).__name__) in _NO_SCREEN:
            raise DeviceError(
                f"PsychoPy cannot reach a screen with OpenGL ({fault}). Start eyespy from the "
                "desktop; `eyespy simulate` needs no screen."
            ) from None
        raise DeviceError(
            f"{name} is installed but does not load ({kind}: {fault}). Supply what this names, or "
            "install eyespy into a new environment."
        ) from None
