"""Options and steps that several commands share."""

import re
import sys
from typing import Annotated

from cyclopts import Parameter, validators

from eyespy.common.errors import InputError

Count = Annotated[int, Parameter(validator=validators.Number(gte=1))]
Texts = Annotated[list[str] | None, Parameter(json_list=False)]
"""An option that can be repeated, and whose values are never read as JSON."""


def screen_size(text: str | None) -> tuple[int, int] | None:
    """Return the width and height in a ``--screen`` option, if one was given."""
    if text is None:
        return None
    if not (size := re.fullmatch(r"\s*([1-9]\d*)\s*[xX\u00d7*,]\s*([1-9]\d*)\s*", text)):
        raise InputError(f"--screen {text}: give the width and height in pixels, like 1920x1080.")
    return int(size[1]), int(size[2])


def open_page(url: str) -> None:
    """Print a local page's address and, for a person at a terminal, open it."""
    import threading
    import webbrowser

    print(f"Ctrl+C stops the page.\n{url}", flush=True)
    if sys.stdin.isatty() and sys.stdout.isatty():
        # Some browsers return only when they close, and the page is not served until this does.
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
