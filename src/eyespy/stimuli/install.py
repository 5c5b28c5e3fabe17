"""Move a finished build into the study, without harm to recorded sessions or the user's files."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import get_args

import pandas as pd
from PIL import Image

from eyespy.common.errors import InputError
from eyespy.common.files import digest, keep_as_earlier, replacing, write_text
from eyespy.common.holds import rename
from eyespy.common.table_files import write_table
from eyespy.stimuli.mnist.originals import FOLDER
from eyespy.study.catalogue import RECORD, BuildRecord, Origin
from eyespy.study.folder import Study
from eyespy.study.session import SessionRecord
from eyespy.study.settings.stimuli import SHOWN_FOLDERS
from eyespy.study.stimulus_table import TABLE, Stimulus, own_image_path


def require_own_images_safe(study: Study, rows: Sequence[Stimulus]) -> None:
    """Refuse a table whose own images are missing, or lie where a build writes."""
    written = [*SHOWN_FOLDERS, *(condition.name for condition in study.settings.conditions)]
    folders = [study.stimuli / name for name in written if (study.stimuli / name).is_dir()]
    for row in rows:
        if not row.image:
            continue
        where, path = f"{study.stimuli / TABLE}, line {row.line}", own_image_path(study, row.image)
        if not path.is_file():
            raise InputError(
                f"{where}: there is no file {path}. Copy the image there, or correct the cell."
            )
        if any(path.resolve().parent.samefile(folder) for folder in folders):
            raise InputError(
                f"{where}: {row.image} is in a folder that the build writes its images to. Move "
                "it to another one, such as stimuli/pictures, or rename the condition."
            )


def with_sources(table: pd.DataFrame, record: BuildRecord) -> pd.DataFrame:
    """Return stimuli.csv with the two columns that a build fills in."""
    table = table.copy()
    if "source" in table:
        # "source" is also what people call a column of picture credits.
        theirs = table["source"].mask(table["source"].str.lower().isin(get_args(Origin)))
        if theirs.notna().any():
            table["your_source"] = theirs.fillna(table.get("your_source", theirs))
    made = record.stimuli.values()
    table = table.assign(source=[m.source for m in made], nist_path=[m.original for m in made])
    return table.astype({"source": "str", "nist_path": "str"})


def install(study: Study, staging: Path, record: BuildRecord, table: pd.DataFrame | None) -> None:
    """Replace the images with those in ``staging``, and stimuli.csv with ``table`` if given.

    The record is written last, so that an interrupted build shows as out of date.
    """
    earlier = BuildRecord.read(study)
    before = earlier.files if earlier else {}
    real = next(
        (f for f in study.session_folders() if SessionRecord.open(f).start.kind == "real"), None
    )
    if real:
        record = _with_images_kept(study, staging, record, before, real)
    if table is not None:
        # Whatever stood outside the table, such as a note above it, is not written back.
        if (typed := study.stimuli / FOLDER / "stimuli-as-typed.csv").exists():
            keep_as_earlier(typed)
        with replacing(typed) as draft:
            draft.write_bytes((study.stimuli / TABLE).read_bytes())
        write_table(study.stimuli / TABLE, table)
    if not real:
        for name in before.keys() - record.files.keys():
            _remove_built(study, name, before[name])
    for staged in sorted(staging.glob("*/*")):
        target = study.stimuli / staged.relative_to(staging)
        target.parent.mkdir(exist_ok=True)
        there = digest(target) if target.is_file() else None
        if there != digest(staged):
            if there and there != before.get(staged.relative_to(staging).as_posix()):
                keep_as_earlier(target)  # somebody retouched it, or put it there
            rename(staged, target)
    write_text(study.stimuli / RECORD, record.model_dump_json(indent=1), sync=True)


def _remove_built(study: Study, name: str, built_digest: str) -> None:
    """Remove an image that the build no longer has, if it is still ours."""
    path = study.stimuli / name
    inside = path.resolve().parent.parent == study.stimuli.resolve()
    if inside and path.is_file() and digest(path) == built_digest:
        path.unlink()
        with suppress(OSError):  # The folder has other files.
            path.parent.rmdir()


def _with_images_kept(
    study: Study, staging: Path, record: BuildRecord, before: dict[str, str], session: Path
) -> BuildRecord:
    """Return the record of a build that alters no existing image, or refuse the build."""
    files, altered = dict(record.files), []
    for name, new_digest in record.files.items():
        old = study.stimuli / name
        if before.get(name) == new_digest or not (name in before or old.is_file()):
            continue
        # Another version of Pillow or zlib may pack the same pixels into other bytes.
        if old.is_file() and _pixels(old) == _pixels(staging / name):
            (staging / name).unlink()
            files[name] = digest(old)
        else:
            altered.append(name)
    if altered:
        raise InputError(
            f"{study.stimuli}: this build would alter {len(altered)} images, such as {altered[0]}, "
            f"and real sessions have been recorded, such as {session}. No image was changed. "
            "Undo the edit (that session's folder has its settings), or start a new study with "
            "'eyespy init' and copy your settings into it."
        )
    return record.model_copy(update={"files": files})


def _pixels(png: Path) -> tuple[tuple[int, int], bytes] | None:
    with suppress(OSError), Image.open(png) as image:
        return image.size, image.convert("RGBA").tobytes()
    return None
