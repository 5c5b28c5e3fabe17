"""A new study folder, from a template."""

import shutil
from pathlib import Path
from typing import Literal, get_args

import pandas as pd

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import write_text
from eyespy.common.schemas import PARTICIPANTS
from eyespy.common.table_files import read_table, write_table
from eyespy.stimuli.build import build_stimuli
from eyespy.stimuli.image_list import list_images
from eyespy.stimuli.mnist.digits import EMBEDDED
from eyespy.stimuli.naming_settings import naming_settings
from eyespy.stimuli.render import png_bytes
from eyespy.stimuli.sample_pictures import SIZES, sample_picture
from eyespy.study.folder import Study
from eyespy.study.settings.base import settings_text
from eyespy.study.settings.rig import Rig, Screen, TrackerSettings
from eyespy.study.settings.stimuli import Condition, Stimuli
from eyespy.study.settings.study import Settings
from eyespy.study.stimulus_table import COLUMNS, TABLE

Template = Literal[
    "digits", "viewing", "naming", "stroop", "rapid-naming", "reading", "visual-world"
]
TEMPLATES = EMBEDDED.parent
PICTURES = TEMPLATES / "pictures"
_FORMS = ("consent.txt", "debriefing.txt")
_PARTS = ("study.toml", "rig.toml", "participants.csv", *_FORMS, "stimuli", "data", "review")


def init_study(
    folder: Path | str, template: Template = "digits", images: Path | str | None = None
) -> Study:
    """Make a study with commented settings, forms to fill in and built stimuli.

    Parameters
    ----------
    folder
        Where to make it. A folder that already has any part of a study is refused.
    template
        ``digits`` is the study of Khoury (2011); ``viewing`` shows pictures and asks nothing.
        The others run from a trial list, and are described in docs/own-experiment.md.
    images
        Your own, in place of the template's: a table with the columns image and label, or a
        folder whose inner folders are named for the labels. The labels become the answers;
        ``viewing`` needs none.
    """
    study = write_template(Path(folder), template, Path(images) if images else None)
    try:
        build_stimuli(study)
    except InputError as fault:
        raise InputError(
            f'{fault} The study is made, so then run: eyespy stimuli build "{study.root}"'
        ) from None
    return study


def write_template(root: Path, template: Template, images: Path | None = None) -> Study:
    """Write all of a new study but its built images."""
    if template not in get_args(Template):
        hint = spelling_hint(template, get_args(Template))
        raise InputError(f"There is no template called {template!r}. {hint}")
    if root.is_file():
        raise InputError(f"{root}: this is a file. Name a new folder for the study.")
    files = _files_of(template)
    if present := [name for name in (*_PARTS, *files) if (root / name).exists()]:
        raise InputError(
            f"{root}: it already has {present[0]}, and a study is never overwritten. "
            "Name a new folder."
        )
    if template in _SHORT:
        _write_short(root, *_SHORT[template](root / "stimuli", images))
    elif images:
        raise InputError(
            f"--images is for the templates digits and viewing. Make the {template} study without "
            "it, and name your own pictures in its trial list."
        )
    else:
        _copy(files, root)
        write_text(root / "rig.toml", settings_text(_modern_rig()))
    write_table(root / "participants.csv", pd.DataFrame(columns=list(PARTICIPANTS)))
    for form in _FORMS:
        kind: str = "listed" if files else template
        # The digit study's consent form suits any naming task. Its debriefing does not.
        kind = "own" if images and (template, form) == ("digits", "debriefing.txt") else kind
        write_text(root / form, (TEMPLATES / f"{kind}-{form}").read_text("utf-8"))
    return Study.open(root)


def _files_of(template: Template) -> dict[str, Path]:
    """Return what a template with a trial list puts into a study, by its path there."""
    folder = TEMPLATES / template
    paths = filter(Path.is_file, sorted(folder.rglob("*")))
    files = {path.relative_to(folder).as_posix(): path for path in paths}
    if files and "pictures/" in files["study.toml"].read_text("utf-8"):
        files |= {f"pictures/{path.name}": path for path in PICTURES.glob("*.png")}
    return files


def _copy(files: dict[str, Path], folder: Path) -> None:
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)


def _write_short(root: Path, settings: Settings, rig: Rig, table: pd.DataFrame) -> None:
    columns = list(dict.fromkeys([*COLUMNS, *table.columns]))
    write_table(root / "stimuli" / TABLE, table.reindex(columns=columns).astype("str"))
    write_text(root / "rig.toml", settings_text(rig))
    write_text(root / "study.toml", settings_text(settings))


def _digits(stimuli: Path, images: Path | None) -> tuple[Settings, Rig, pd.DataFrame]:
    if not images:
        return Settings(), Rig(), read_table(EMBEDDED.with_suffix(".csv"), COLUMNS)
    table, copies = list_images(images, labelled=True)
    settings = naming_settings(table["label"])
    _copy(copies, stimuli)
    return settings, Rig(), table


def _viewing(stimuli: Path, images: Path | None) -> tuple[Settings, Rig, pd.DataFrame]:
    table, copies = (
        list_images(images, labelled=False) if images else (_sample_pictures(stimuli), {})
    )
    _copy(copies, stimuli)
    settings = Settings(
        title="Viewing pictures",
        tasks=("viewing",),
        stimuli=Stimuli(background_grey=128, fill_screen=True),
        conditions=(Condition(name="natural"),),
    )
    return settings, _modern_rig(), table


_SHORT = {"digits": _digits, "viewing": _viewing}
"""The templates of the short tasks. Each puts its pictures into stimuli/."""


def _modern_rig() -> Rig:
    screen = Screen(
        width_px=1920, height_px=1080, width_mm=531, height_mm=299, distance_mm=700, refresh_hz=60
    )
    return Rig(
        screen=screen,
        tracker=TrackerSettings(model="EyeLink 1000 Plus", rate_hz=1000, eyes="right"),
    )


def _sample_pictures(stimuli: Path) -> pd.DataFrame:
    names = [f"sample-{number + 1}" for number in range(len(SIZES))]
    files = [f"pictures/{name}.png" for name in names]
    (stimuli / "pictures").mkdir(parents=True)
    for number, file in enumerate(files):
        (stimuli / file).write_bytes(png_bytes(sample_picture(number)))
    return pd.DataFrame({"stimulus": names, "block": "test", "image": files})
