"""A study's stimuli with their built images, and the record of how those were made."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import pandas as pd
from PIL import Image

from eyespy.common.errors import InputError
from eyespy.common.files import digest, file_stem
from eyespy.study.folder import Study
from eyespy.study.geometry import size_px
from eyespy.study.presets import other_images
from eyespy.study.records import Entry
from eyespy.study.settings.stimuli import Condition
from eyespy.study.stimulus_table import TABLE, Stimulus, own_image_path, read_stimuli
from eyespy.study.stored import Stored
from eyespy.study.timeline import Box

RECORD = "build.json"
SMALL = "manual"
Origin = Literal["nist", "nist-pinned", "mnist-enlarged", "own-ink", "own-picture"]


class BuiltStimulus(Entry):
    recipe: str
    source: Origin
    original: str | None
    """The NIST image's path in the archive."""
    image_digest: str | None
    """Of the user's own file."""
    boxes: dict[str, Box]


class BuildRecord(Stored):
    """stimuli/build.json. A recipe is a digest of the settings that shaped the images."""

    conditions: dict[str, str]
    """Each condition's recipe."""
    stimuli: dict[str, BuiltStimulus]
    files: dict[str, str]
    """The SHA-256 of each image, by its path in stimuli/."""

    @classmethod
    def read(cls, study: Study) -> Self | None:
        """Return the record of the last build, or None if it is absent or damaged."""
        return cls.of_file(study.stimuli / RECORD)


def image_name(stimulus: str, folder: str) -> str:
    """Return the path in stimuli/ of a stimulus's image for a condition or the manual task."""
    return f"{folder}/{file_stem(stimulus)}.png"


def ink_box(png: Path) -> Box:
    """Return the box around whatever is not transparent in a built image."""
    with Image.open(png) as image:
        left, top, right, bottom = image.convert("RGBA").getbbox() or (0, 0, 0, 0)
    return left, top, right - left, bottom - top


def digest_of(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def stimulus_recipe(stimulus: Stimulus) -> str:
    # An MNIST digit's label is here because the build checks it against MNIST's own.
    return digest_of(stimulus.image or stimulus.label, stimulus.show_as, stimulus.pin)


def condition_recipe(study: Study, condition: Condition) -> str:
    style, screen, luminance = study.settings.stimuli, study.rig.screen, study.rig.luminance
    values: list[object] = [screen.width_px, screen.height_px, style.background_grey]
    values += [style.fill_screen or size_px(screen, style.size_deg)]
    values += [size_px(screen, style.manual_size_deg), condition.ink_grey]
    if not style.fill_screen:
        values += [study.rig.tracker.calibration_area]
    if condition.smoothed:
        values += [style.smoothing, size_px(screen, style.disk_radius_deg)]
    if condition.contrast is not None:
        readings = study.root / luminance.file
        values += [condition.contrast, luminance.readings, readings.is_file() and digest(readings)]
    return digest_of(*values)


@dataclass(frozen=True)
class Catalogue:
    """The rows of stimuli.csv, joined to the last build."""

    study: Study
    stimuli: tuple[Stimulus, ...]
    record: BuildRecord

    @classmethod
    def open(cls, study: Study) -> Self:
        _, stimuli = read_stimuli(study)
        if (record := BuildRecord.read(study)) is None:
            raise stale(study, f"{RECORD} is missing or damaged")
        return cls(study, stimuli, record)

    @cached_property
    def _by_name(self) -> dict[str, Stimulus]:
        return {stimulus.name: stimulus for stimulus in self.stimuli}

    def __getitem__(self, name: str) -> Stimulus:
        return self._by_name[name]

    def select(self, task: str, block: str) -> list[Stimulus]:
        """Return the stimuli of one block of one task, in the table's order."""
        return [row for row in self.stimuli if row.block == block and task in row.tasks]

    def image(self, name: str, condition: str) -> Path:
        """Return a screen-sized PNG with a transparent background."""
        return self.study.stimuli / image_name(name, condition)

    def source(self, name: str) -> Origin:
        return self._built(name).source

    @property
    def enlarged(self) -> list[str]:
        """The digits that were made from MNIST, for want of their originals."""
        return [row.name for row in self.stimuli if self.source(row.name) == "mnist-enlarged"]

    @property
    def digest(self) -> str:
        """Changes with the images and their use; not with a label, a type or the rows' order."""
        rows = sorted((row.name, row.block, sorted(row.tasks)) for row in self.stimuli)
        return digest_of(rows, [self.record.files.get(name) for name in sorted(self._files())])

    def describe(self) -> pd.DataFrame:
        """Return each stimulus's source, and its ink box in each condition."""
        rows = []
        for row in self.stimuli:
            built = self._built(row.name)
            facts = (row.name, row.label, row.type, row.block, built.source, built.original)
            rows += [(*facts, condition, *box) for condition, box in built.boxes.items()]
        names = "stimulus label type block source original condition"
        return pd.DataFrame(rows, columns=f"{names} left_px top_px width_px height_px".split())

    def require_current(self) -> None:
        """Refuse images that differ from what the settings and stimuli.csv now ask for."""
        study, record = self.study, self.record
        for condition in study.settings.conditions:
            if record.conditions.get(condition.name) != condition_recipe(study, condition):
                raise stale(study, f"study.toml or rig.toml now asks for another {condition.name}")
        for row in self.stimuli:
            built = self._built(row.name)
            if built.recipe != stimulus_recipe(row):
                raise stale(study, f"line {row.line} of {TABLE} has changed")
            # The user's own file need not travel to the lab's computer with the study.
            own = own_image_path(study, row.image) if row.image else None
            if own and own.is_file() and digest(own) != built.image_digest:
                raise stale(study, f"{row.image} has changed")
        for name in self._files():
            path = study.stimuli / name
            if not path.is_file() or digest(path) != record.files.get(name):
                raise stale(study, f"{name} is missing or was altered")

    def _built(self, name: str) -> BuiltStimulus:
        if name not in self.record.stimuli:
            raise stale(self.study, f"{name} is new in {TABLE}")
        return self.record.stimuli[name]

    def _files(self) -> list[str]:
        settings = self.study.settings
        folders = [SMALL, *(condition.name for condition in settings.conditions)]
        names = [image_name(row.name, folder) for row in self.stimuli for folder in folders]
        return names + other_images(settings)


def stale(study: Study, cause: str) -> InputError:
    return InputError(
        f"{study.stimuli}: the images are out of date, because {cause}. Run: "
        f'eyespy stimuli build "{study.root}"'
    )
