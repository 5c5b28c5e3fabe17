"""Usable fixations from a study, a recording or a fixation table."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.table_files import FLAGS
from eyespy.gaze.interest.periods import trim_to_periods
from eyespy.gaze.maps import Kernel
from eyespy.pipeline import file_gaze
from eyespy.pipeline.provenance import stored_banner
from eyespy.recordings.fixation_table import read_fixations, screens_of
from eyespy.recordings.identity import with_people
from eyespy.sessions.edited import as_moved
from eyespy.sessions.exclusions import why_excluded
from eyespy.sessions.trial_key import TRIAL
from eyespy.study.folder import Study

if TYPE_CHECKING:
    from eyespy.pipeline.scenes import Scenes
    from eyespy.pipeline.steps import StudyTables

_STUDY_FLAGS = ("other_eye", "before_stimulus")
_OUTSIDE_TRIALS = "outside every trial"


@dataclass(frozen=True)
class Source:
    """Fixations of one eye in time order, and how many others were left out for each reason.

    ``notes`` tells of damage and of sessions that are not among them. ``screen_px`` is None if
    the screen is unknown, or if the rows give several.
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
    usable_trials: pd.DataFrame | None = None
    """The trials that count, with or without a fixation."""
    messages: pd.DataFrame | Path | None = None
    """A recording's messages, or an import's file of them."""

    @cached_property
    def scenes(self) -> "Scenes | None":
        """What a study's trials showed."""
        if not self.sessions:
            return None
        from eyespy.pipeline.scenes import Scenes

        return Scenes(self.sessions)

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


def fixation_file(path: Path | str) -> Path:
    """Return the table that an import's folder stands for, or else the path itself."""
    path = Path(path)
    is_import = (path / "import.json").is_file() and not (path / "study.toml").exists()
    return path / "fixations.csv" if is_import else path


def load_source(
    path: Path | str,
    screen_px: tuple[int, int] | None = None,
    keep: Collection[str] = (),
    *,
    participant: str | None = None,
) -> Source:
    """Read the fixations of a study, a recording, a table or the folder of an import.

    A study's analysis steps are brought up to date first.
    ``screen_px`` gives or overrides the screen's size; gaze from several screens is scaled to it.
    ``keep`` lifts the default exclusions on any of ``eye``, ``block``, ``before_stimulus`` and
    ``off_screen``. With ``period`` in it, a study has a row for each fixation and period, trimmed.
    ``participant`` is a pattern that finds the person in each participant's name.
    """
    path = fixation_file(path)
    if path.is_dir():
        if participant:
            raise InputError(f"{path}: the study knows its people, so leave out --participant.")
        from eyespy.pipeline.steps import study_tables

        return study_source(study_tables(Study.open(path)), keep, screen_px)
    read = read_fixations(path, screen_px=screen_px)
    read = file_gaze.on_screen(replace(read, fixations=as_moved(read.fixations)), screen_px)
    imported = path.name == "fixations.csv" and path.with_name("import.json").is_file()
    fixations = read.fixations
    flags, banner = fixations[["x_px", "y_px"]], ""
    if read.screen_px or any(screens_of(fixations)):
        flags["off_screen"] = file_gaze.off_own_screen(read)
    if "eye" in fixations:
        flags["other_eye"] = file_gaze.other_eye(
            fixations, file_gaze.eye_quality(read, path if imported else None)
        )
    if set(_STUDY_FLAGS) | {"block", "trial_excluded"} <= set(fixations):  # results/fixations.csv
        flags = flags.join(fixations.filter(["block", "trial_excluded", "cleaned"]))
        banner = stored_banner(path.parent)
        for name in _STUDY_FLAGS:
            flags[name] = fixations[name].str.lower().map(FLAGS).eq(True)
    reasons = why_excluded(flags, keep)
    if "trial" in fixations:
        in_trial = fixations["trial"].notna()
        outside = ~in_trial & in_trial.groupby(fixations["recording"], dropna=False).transform(
            "any"
        )
        reasons = reasons.mask(outside & reasons.isna(), _OUTSIDE_TRIALS)
    counting = fixations
    if "trial_excluded" in flags:
        counting = fixations[why_excluded(flags[["block", "trial_excluded"]], keep).isna()]
    trials = file_gaze.usable_trials(read, counting, path if imported else None)
    kept = _kept(fixations, reasons)
    if participant:
        kept, trials = (with_people(table, participant, path) for table in (kept, trials))
    messages = path.with_name("messages.csv") if imported else None
    return Source(
        kept,
        _counts(reasons),
        read.screen_px,
        read.damage,
        banner=banner,
        usable_trials=trials,
        messages=read.recording.messages if read.recording else messages,
    )


def only_screen(path: Path | str, source: Source, rows: pd.DataFrame) -> tuple[int, int] | None:
    """Return the screen of these fixations, or refuse if they have several."""
    screens = [source.screen_px] if source.screen_px else screens_of(rows)
    if len(screens) > 1:
        raise InputError(
            f"{path}: this would pool screens of {file_gaze.listed_screens(screens)}. Select one, "
            f'as in --where "screen_width_px={next(filter(None, screens))[0]}". If the stimuli '
            "filled each screen, --screen scales all gaze to one size."
        )
    return screens[0] if screens else None


def _kept(fixations: pd.DataFrame, reasons: pd.Series) -> pd.DataFrame:
    return fixations[reasons.isna()].reset_index(drop=True)


def _counts(reasons: pd.Series) -> dict[str, int]:
    return {str(reason): int(n) for reason, n in reasons.value_counts().items()}


def study_source(
    tables: "StudyTables",
    keep: Collection[str] = (),
    screen_px: tuple[int, int] | None = None,
    *,
    coded: bool = False,
) -> Source:
    """Return the source of a study whose steps are up to date. See ``load_source``."""
    study, (fixations, left_out) = tables.study, _study_fixations(tables, keep, coded)
    if fixations.empty and not left_out:
        raise InputError(f"{study.root}: no session has gaze. Run a task with the tracker first.")
    if screen_px and screen_px != tables.kernel.screen_px:
        raise InputError(f"{study.root}: the study knows its own screen, so leave out --screen.")
    trials, unused = tables.table("trials", coded=coded), sorted(tables.roll.objections.items())
    notes = tables.warnings
    notes += [f"{key} is left out: {why.sentence}" for key, why in unused if why.routine]
    if n_doubtful := len(tables.doubtful("answers")):
        notes.append(
            f"Doubtful answers, which select no gaze until they are reviewed: {n_doubtful:,}"
        )
    counting = trials["excluded"].isna() & trials["gaze_excluded"].isna() & trials["eye"].notna()
    usable = trials[counting]
    if "period" in keep:
        usable = usable.merge(tables.table("periods", [*TRIAL, "period"]))
    return Source(
        fixations,
        left_out,
        tables.kernel.screen_px,
        tuple(notes),
        study,
        trials,
        tables.roll.banner,
        tables.kernel,
        tables,
        usable,
    )


def _study_fixations(
    tables: "StudyTables", keep: Collection[str], coded: bool
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Return the fixations that count, and how many others there are for each reason."""
    if not keep:
        counts = tables.table("left_out", ["what", "reason", "n"])
        counts = counts[counts["what"] == "fixations"].groupby("reason")["n"].sum()
        by_reason = counts.sort_values(ascending=False, kind="stable").items()
        return tables.table("used", coded=coded), {str(why): int(n) for why, n in by_reason}
    if (fixations := tables.table("fixations", coded=coded)).empty:
        return fixations, {}
    if "period" in keep:
        spans = tables.table("periods")
        fixations = trim_to_periods(fixations, spans).assign(before_stimulus=False)
    reasons = why_excluded(fixations, keep)
    kept = as_moved(_kept(fixations, reasons)).assign(excluded=pd.Series(dtype="str"))
    return kept, _counts(reasons)
