"""The folder that an export goes to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eyespy.common.errors import InputError
from eyespy.common.outputs import output_folder
from eyespy.study.folder import Study


@contextmanager
def exporting(study: Study, out: Path) -> Iterator[Path]:
    """Yield a draft folder whose contents move to ``out``, which must be new or empty."""
    if out.exists() and (not out.is_dir() or any(out.glob("[!.]*"))):
        raise InputError(
            f"{out}: it is not an empty folder, and an export never replaces files or mixes with "
            "them. Name a new folder, or remove this one."
        )
    for own in (study.data, study.stimuli, study.root / "review"):
        if out.resolve().is_relative_to(own.resolve()):
            raise InputError(f"{out}: this is inside the study's {own.name}. Name another folder.")
    with output_folder(out, "export", [study.root]) as draft:
        yield draft
