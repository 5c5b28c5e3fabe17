"""Build a study's images: every stimulus in every condition, with a contact sheet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from eyespy.common.errors import InputError
from eyespy.common.files import digest
from eyespy.common.outputs import output_folder, scratch_in
from eyespy.common.progress import track
from eyespy.stimuli import render
from eyespy.stimuli.contrast import contrast_text, describe_conditions
from eyespy.stimuli.install import install, require_own_images_safe, with_sources
from eyespy.stimuli.layout import fits, plan_layout, too_large
from eyespy.stimuli.mnist.bitmaps import InkMask, Size, fitted, ink_slices, size_of
from eyespy.stimuli.mnist.digits import Digit
from eyespy.stimuli.mnist.enlarge import enlarge
from eyespy.stimuli.mnist.forward import BOX_PX, FRAME_PX
from eyespy.stimuli.mnist.lookup import find_study_originals
from eyespy.stimuli.mnist.originals import Original, mnist_digits, nist_originals
from eyespy.stimuli.own.build import TaskBuild, install_tasks, stage_task
from eyespy.stimuli.own_images import ink_share, is_ink_drawing, read_picture
from eyespy.stimuli.sheets import SheetRow, write_sheets
from eyespy.study import catalogue
from eyespy.study.catalogue import BuildRecord, BuiltStimulus, Origin
from eyespy.study.folder import Study
from eyespy.study.presets import NOISE, have_answers, other_images
from eyespy.study.stimulus_table import TABLE, Stimulus, own_image_path, read_stimuli

SHEET = "contact_sheet.png"


@dataclass(frozen=True)
class Built:
    """What a build made."""

    stimuli: pd.DataFrame
    """stimuli.csv, with each row's source and NIST original."""
    conditions: pd.DataFrame
    """Each condition's grey and contrast."""
    sheet: Path
    unreadable: list[str]
    """Damaged images in the NIST archive. Any of them could be a missing original."""
    texts_about_digits: list[str]
    """The screen texts that are left from the digit study, if no answer is a numeral."""
    tasks: Sequence[TaskBuild] = ()
    """The tasks that run from a trial list."""


@dataclass(frozen=True)
class _Material:
    """What one stimulus is rendered from."""

    source: Origin
    large: InkMask | Image.Image
    small_png: bytes
    original: str | None = None

    @property
    def size(self) -> Size:
        return self.large.size if isinstance(self.large, Image.Image) else size_of(self.large)


def build_stimuli(
    study: Study | Path | str, nist: Path | str | None = None, mnist: Path | str | None = None
) -> Built:
    """Render every row of stimuli.csv and of each task's trial list, or change no image at all.

    Parameters
    ----------
    study
        The study or its folder.
    nist
        NIST Special Database 19, zipped or unpacked. The study keeps the originals that are
        found in it. A digit without one is enlarged from MNIST.
    mnist
        The folder of MNIST's four files, needed once for digits that eyespy does not carry.
    """
    study = study if isinstance(study, Study) else Study.open(study)
    settings = study.settings
    if not settings.runnable_tasks:
        raise InputError(
            f"{study.root / 'study.toml'}: no task has a trial list, so there is nothing to build. "
            'Give one, as in trials = "trials.xlsx".'
        )
    with scratch_in(study.stimuli) as staging:
        tasks = [stage_task(study, task, staging) for task in settings.listed_tasks]
        if settings.short_tasks:
            built = _build_table(study, nist, mnist)
        else:
            built = Built(pd.DataFrame(), pd.DataFrame(), tasks[0].sheet, [], [])
        install_tasks(study, tasks, staging)
    return replace(built, tasks=tasks)


def _build_table(study: Study, nist: Path | str | None, mnist: Path | str | None) -> Built:
    table, rows = read_stimuli(study)
    require_own_images_safe(study, rows)
    conditions = describe_conditions(study.settings, study.rig, study.root)
    layout = plan_layout(study, conditions)
    with scratch_in(study.stimuli) as staging:
        numbered = [row for row in rows if not row.image]
        digits = mnist_digits(numbered, study.stimuli, Path(mnist) if mnist else None, staging)
        found: dict[str, Original] = {}
        unreadable: list[str] = []
        if nist and numbered:
            found, unreadable = find_study_originals(numbered, digits, Path(nist), study.stimuli)
        originals = nist_originals(numbered, study.stimuli, found, staging)
        record, sheet = _render_all(study, rows, digits, originals, layout, staging)
        filled = with_sources(table, record)
        install(study, staging, record, None if filled.equals(table) else filled)
    heads = [
        (row["condition"], contrast_text(row["michelson"], row["assumed"]))
        for row in conditions.to_dict("records")
    ]
    with output_folder(study.stimuli, "sheets") as draft:
        write_sheets(draft / SHEET, heads, sheet, layout.background_grey)
    texts = _texts_about_digits(study, rows)
    return Built(
        filled.reset_index(drop=True), conditions, study.stimuli / SHEET, unreadable, texts
    )


def _texts_about_digits(study: Study, rows: Sequence[Stimulus]) -> list[str]:
    if any(not row.image or (row.label or "").isdecimal() for row in rows):
        return []
    return [
        name
        for name, text in study.settings.texts
        if name.startswith(study.settings.tasks) and "digit" in str(text)
    ]


def _usual_show_as(study: Study, rows: Sequence[Stimulus]) -> str:
    """Decide for all the images that do not say: one black shape among coloured ones is a picture.

    So is a drawing or a page that people only look at: as ink it would lose paper and margins.
    """
    undecided = (own_image_path(study, row.image) for row in rows if row.image and not row.show_as)
    named = have_answers(study.settings.short_tasks)
    return "ink" if named and all(is_ink_drawing(read_picture(p)) for p in undecided) else "picture"


def _render_all(
    study: Study,
    rows: Sequence[Stimulus],
    digits: dict[str, Digit],
    originals: dict[str, Original],
    layout: render.Layout,
    staging: Path,
) -> tuple[BuildRecord, list[SheetRow]]:
    """Write every image into ``staging``, holding one stimulus in memory at a time."""
    files, built, sheet, oversized = {}, {}, [], {}

    def stage(name: str, png: bytes) -> None:
        (staging / name).parent.mkdir(exist_ok=True)
        (staging / name).write_bytes(png)
        files[name] = digest(staging / name)

    usual = _usual_show_as(study, rows)
    for row in track(rows, "Rendering"):
        own = own_image_path(study, row.image) if row.image else None
        try:
            if own:
                material = _own(read_picture(own), row.show_as or usual, layout)
            else:
                material = _digit(digits[row.name], originals.get(row.name), row, layout)
            if not fits(study, material.size):
                oversized[row.name] = material.size
            if oversized:
                continue  # The refusal needs only the other stimuli's aspects.
            if isinstance(material.large, Image.Image):
                renders = render.render_picture(material.large, layout)
            else:
                renders = render.render_ink(material.large, layout)
            images = {image.condition: image for image in renders}
        except ValueError as fault:
            where = f"{study.stimuli / TABLE}, line {row.line}"
            raise InputError(f"{where}: {row.name} cannot be shown, because {fault}.") from None
        stage(catalogue.image_name(row.name, catalogue.SMALL), material.small_png)
        for condition, image in images.items():
            stage(catalogue.image_name(row.name, condition), image.png)
        built[row.name] = BuiltStimulus(
            recipe=catalogue.stimulus_recipe(row),
            source=material.source,
            original=material.original,
            image_digest=digest(own) if own else None,
            boxes={condition: image.box for condition, image in images.items()},
        )
        title = (row.name, f"{row.label}, {row.block}" if row.label else row.block, material.source)
        sheet.append(SheetRow(title, [images[look.name].thumbnail for look in layout.looks]))
    if oversized:
        raise too_large(study, oversized)
    if NOISE in other_images(study.settings):
        stage(NOISE, render.noise(layout.screen_px))
    recipes = {c.name: catalogue.condition_recipe(study, c) for c in study.settings.conditions}
    return BuildRecord(conditions=recipes, stimuli=built, files=files), sheet


def _digit(
    digit: Digit, original: Original | None, row: Stimulus, layout: render.Layout
) -> _Material:
    if not digit.image.any():
        raise ValueError("it has no ink. Check the MNIST files")
    frame_px = round(layout.small_px * FRAME_PX / BOX_PX)
    small = render.small_ink(digit.image, (frame_px, frame_px), layout)
    if original is None:
        return _Material("mnist-enlarged", enlarge(digit.image), small)
    return _Material("nist-pinned" if row.pin else "nist", original.bitmap, small, original.path)


def _own(picture: Image.Image, show_as: str, layout: render.Layout) -> _Material:
    limit = layout.small_px, layout.small_px
    if show_as == "picture":
        small = render.small_picture(picture, fitted(picture.size, limit))
        return _Material("own-picture", picture, small)
    ink = ink_share(picture)
    ink = ink[ink_slices(ink >= 0.5)]
    if not ink.size:
        raise ValueError("it has no ink. Set its show_as to picture, or use another file")
    bitmap, opacity = ink >= 0.5, (ink * 255).round().astype(np.uint8)
    small = render.small_ink(opacity, fitted(size_of(bitmap), limit), layout)
    return _Material("own-ink", bitmap, small)
