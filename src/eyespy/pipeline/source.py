"""Usable fixations from a study, a recording or a fixation table."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.table_files import FLAGS
from eyespy.gaze.maps import Kernel
from eyespy.pipeline.provenance import stored_banner
from eyespy.recordings.fixation_table import FixationTable, read_fixations
from eyespy.recordings.quality import recording_quality
from eyespy.sessions.exclusions import choose_eyes, off_screen, why_excluded
from eyespy.study.folder import Study
from eyespy.study.settings.analysis import Analysis

if TYPE_CHECKING:
    from eyespy.pipeline.scenes import Scenes
    from eyespy.pipeline.steps import StudyTables

_STUDY_FLAGS = ("other_eye", "before_stimulus")


@dataclass(frozen=True)
class Source:
    """Fixations of one eye in time order, and how many others were left out for each reason.

    ``notes`` tells of damage and of sessions that are not among them.
    """

    fixations: pd.DataFrame
    left_out: dict[str, int]
    screen_px: tuple[int, int] | None
    notes: tuple[str, ...] = ()
    study: Study | None = None
    trials: pd.DataFrame | None = None
    banner: str = ""
    kernel: Kernel | None = None
    """A study's heat-map settings, on the screen that its sessions ran on."""
    sessions: "StudyTables | None" = None

    @cached_property
    def scenes(self) -> "Scenes | None":
        """What a study's trials showed."""
        from eyespy.pipeline.scenes import Scenes

        return Scenes(self.sessions) if self.sessions else None

    @cached_property
    def _images(self) -> dict[tuple[str, str | None], Path]:
        images: dict[tuple[str, str | None], Path] = {}
        if self.study is None or self.trials is None:
            return images
        columns = ["stimulus", "condition", "image"]
        seen = self.trials.dropna(subset=["recording", "image"]).drop_duplicates(columns[:2])
        for stimulus, condition, image in seen[columns].to_numpy(object, na_value=None):
            if (path := self.study.root / image).exists():
                images[stimulus, condition] = path
                images.setdefault((stimulus, None), path)
        return images

    def image(self, stimulus: str, condition: str | None = None) -> Path | None:
        """Return what a study's participants saw; with no condition, in the first one shown."""
        return self._images.get((stimulus, condition)) or self._images.get((stimulus, None))


def load_source(
    path: Path | str, screen_px: tuple[int, int] | None = None, keep: Collection[str] = ()
) -> Source:
    """Read the fixations of a study, a recording, a table or the folder of an import.

    A study's analysis steps are brought up to date first.
    ``screen_px`` gives or overrides the screen's size. ``keep`` lifts the default exclusions on
    any of ``eye``, ``block``, ``before_stimulus`` and ``off_screen``.
    """
    path = Path(path)
    if (path / "import.json").is_file() and not (path / "study.toml").exists():
        path /= "fixations.csv"
    if path.is_dir():
        return _from_study(Study.open(path), screen_px, keep)
    read = read_fixations(path)
    fixations, screen_px = read.fixations, screen_px or read.screen_px
    flags, banner = fixations[["x_px", "y_px"]], ""
    if screen_px:
        flags["off_screen"] = off_screen(fixations, screen_px)
    if "eye" in fixations:
        flags["other_eye"] = _other_eye(read)
    if set(_STUDY_FLAGS) | {"block", "trial_excluded"} <= set(fixations):  # results/fixations.csv
        flags[["block", "trial_excluded"]] = fixations[["block", "trial_excluded"]]
        banner = stored_banner(path.parent)
        for name in _STUDY_FLAGS:
            flags[name] = fixations[name].str.lower().map(FLAGS).eq(True)
    reasons = why_excluded(flags, keep)
    kept, damage = _kept(fixations, reasons), tuple(read.damage)
    return Source(kept, _counts(reasons), screen_px, damage, banner=banner)


def _kept(fixations: pd.DataFrame, reasons: pd.Series) -> pd.DataFrame:
    return fixations[reasons.isna()].reset_index(drop=True)


def _counts(reasons: pd.Series) -> dict[str, int]:
    return {str(reason): int(n) for reason, n in reasons.value_counts().items()}


def _other_eye(read: FixationTable) -> pd.Series:
    """Mark the second eye wherever a trial has fixations of both."""
    fixations, best = read.fixations, "right"
    if read.recording is not None and fixations["eye"].nunique() > 1:
        quality = recording_quality(read.recording).assign(recording=read.recording.name)
        chosen = choose_eyes(quality, ["recording"], "auto", Analysis().max_gaze_loss)
        best = next(iter(chosen["eye"]), best)
    trial = [
        fixations[name]
        for name in ("recording", "participant", "trial", "stimulus")
        if name in fixations
    ]
    is_best = fixations["eye"] == best
    return (
        is_best.groupby(trial, dropna=False).transform("any") & ~is_best & fixations["eye"].notna()
    )


def _from_study(study: Study, screen_px: tuple[int, int] | None, keep: Collection[str]) -> Source:
    from eyespy.pipeline.steps import study_tables

    tables = study_tables(study)
    fixations = tables.table("fixations")
    if fixations.empty:
        raise InputError(f"{study.root}: no session has gaze. Run a task with the tracker first.")
    if screen_px and screen_px != tables.kernel.screen_px:
        raise InputError(f"{study.root}: the study knows its own screen, so leave out --screen.")
    reasons = why_excluded(fixations, keep)
    trials, unused = tables.table("trials"), sorted(tables.roll.objections.items())
    notes = tables.warnings
    notes += [f"{key} is left out: {why.sentence}" for key, why in unused if why.routine]
    statuses = trials[trials["excluded"].isna()].filter(regex=r"^status_\d+$")
    if n_doubtful := int((statuses == "doubtful").sum(axis=None)):
        notes.append(
            f"Doubtful answers, which select no gaze until they are reviewed: {n_doubtful:,}"
        )
    return Source(
        _kept(fixations, reasons).assign(excluded=pd.Series(dtype="str")),
        _counts(reasons),
        tables.kernel.screen_px,
        tuple(notes),
        study,
        trials,
        tables.roll.banner,
        tables.kernel,
        tables,
    )
