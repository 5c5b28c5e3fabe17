"""A lab's own script: which one a session runs, and whether it is still the same."""

import ast
import hashlib
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from eyespy.common.errors import InputError
from eyespy.study.records import NO_SCRIPT
from eyespy.study.session import SessionRecord

SCRIPT = "script.py"
"""A session's copy."""


@dataclass(frozen=True)
class Script:
    path: Path
    digest: str
    """Of what it does: comments and layout may change."""


def script_of(procedure: Callable[..., object]) -> Script | None:
    """Return the file that gives a task this procedure; None if it is one of ours."""
    home = procedure.__globals__ if inspect.isfunction(procedure) else vars(sys.modules["__main__"])
    if home["__name__"].startswith("eyespy."):
        return None
    file = home.get("__file__")
    if file is None:
        raise InputError("A session records its script, so put the procedure into a .py file.")
    code = ast.unparse(ast.parse(Path(file).read_bytes()))
    return Script(Path(file).absolute(), hashlib.sha256(code.encode()).hexdigest()[:16])


def require_same_script(session: SessionRecord, script: Script | None) -> None:
    """A session that release 0.1.0 began did not record its script, so any may go on with it."""
    began = session.start.design.get("script")
    if began in (None, script.digest if script else NO_SCRIPT):
        return
    if began == NO_SCRIPT:
        raise InputError(
            f"{session.folder}: this session began without a script. Resume it with `eyespy run`."
        )
    raise InputError(
        f"{session.folder}: this session began with the script {session.start.script}, and must go "
        f'on with it as it was then. Resume it with its copy: python "{session.folder / SCRIPT}" '
        "STUDY --participant CODE --resume"
    )
