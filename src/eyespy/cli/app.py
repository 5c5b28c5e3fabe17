"""The ``eyespy`` command."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

from cyclopts import App, Group, Parameter

from eyespy import __version__
from eyespy.cli import analysis, explore, gaze, learning, live, recordings, review, speech, stimuli
from eyespy.common.errors import EyespyError

_IN_ORDER_OF_USE = {
    "Try it": ("demo", "simulate"),
    "Build a study": ("init", "stimuli"),
    "Run sessions": ("doctor", "run", "status", "rate", "recover", "withdraw"),
    "Analyse": ("analyze", "review", "explore", "heatmap", "classify", "predict", "attend"),
    "Files in and out": ("adopt", "import", "import-textgrids", "speech", "export"),
}
_NEEDS_FOLDER = "a file stands where a folder is needed. Name another folder."
_LIBRARY_FAILED = 1114
"""Windows' error when torch meets an old C++ runtime."""
_REMEDIES: dict[type[OSError], str] = {
    FileExistsError: _NEEDS_FOLDER,
    NotADirectoryError: _NEEDS_FOLDER,
    IsADirectoryError: "this is a folder, and a file is needed. Add a file's name.",
}

app = App(
    name="eyespy",
    help="Run spoken-answer eye-tracking studies, and analyse them.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for commands in (stimuli, live, recordings, speech, review, explore, analysis, gaze, learning):
    commands.register(app)
for heading, names in _IN_ORDER_OF_USE.items():
    group = Group.create_ordered(heading)
    for place, name in enumerate(names):
        app[name].group, app[name].sort_key = group, place
app["--help"].group = app["--version"].group = Group.create_ordered("Help")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. A fault that the user can mend ends it with a message and status 1."""
    # Python would search pandas' and torch's many objects for garbage as they load, and at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names outside the code page
    try:
        app(arguments)
    except EyespyError as fault:
        sys.exit(f"eyespy: {fault}")
    except OSError as fault:
        if getattr(fault, "winerror", None) == _LIBRARY_FAILED:
            sys.exit(f"eyespy: {fault} Install Microsoft's current Visual C++ Redistributable.")
        where = fault.filename2 or fault.filename
        remedy = _REMEDIES.get(type(fault)) or (
            f"{fault.strerror or fault}. Check the path, that you may write there, that the disk "
            "has room, and that no other program has the file open."
        )
        sys.exit(f"eyespy: {f'{where}: ' if where else ''}{remedy}")
