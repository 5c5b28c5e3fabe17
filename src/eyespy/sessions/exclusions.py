"""Why rows are left out and how many, and the choice of one eye so that gaze counts once."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from eyespy.sessions.reasons import Reason, sentences
from eyespy.study.settings.analysis import Analysis
from eyespy.study.timeline import PRACTICE

LEFT_OUT = ["participant", "task", "what", "n", "reason", "code", "session"]


def first_reason(tests: Mapping[str, pd.Series]) -> pd.Series:
    """Return, for each row, the name of the first test that is true of it; missing if none is."""
    failed = np.select([test.to_numpy(bool) for test in tests.values()], range(len(tests)), -1)
    names = pd.array(list(tests), dtype="str").take(failed, allow_fill=True)
    return pd.Series(names, index=next(iter(tests.values())).index)


def why_excluded(fixations: pd.DataFrame, keep: Collection[str] = ()) -> pd.Series:
    """Return each fixation's reason for being left out, from those flag columns that it has.

    ``keep`` lifts the default on ``eye``, ``block``, ``before_stimulus`` or ``off_screen``.
    """
    tests = {}
    if "other_eye" in fixations and "eye" not in keep:
        tests[Reason.OTHER_EYE.value] = fixations["other_eye"]
    if "trial_excluded" in fixations:
        if "block" not in keep:
            tests[Reason.PRACTICE.value] = fixations["block"] == PRACTICE
        reasons = fixations["trial_excluded"]
        tests |= {reason: reasons == reason for reason in reasons.dropna().unique()}
    if "before_stimulus" in fixations and "before_stimulus" not in keep:
        tests[Reason.BEFORE_STIMULUS.value] = fixations["before_stimulus"]
    if "x_px" in fixations:
        tests[Reason.NO_POSITION.value] = fixations["x_px"].isna() | fixations["y_px"].isna()
    if "off_screen" in fixations and "off_screen" not in keep:
        tests[Reason.OFF_SCREEN.value] = fixations["off_screen"]
    if "cleaned" in fixations:
        limits = Reason.TOO_SHORT.value, Reason.TOO_LONG.value
        tests |= {reason: fixations["cleaned"] == reason for reason in limits}
    return first_reason(tests)


def counted(rows: pd.DataFrame, what: str, reasons: pd.Series, analysis: Analysis) -> pd.DataFrame:
    """Count the rows that have a reason, by session and reason, as rows of left_out.csv.

    A reason is one of the sentences, and may go on after a colon.
    """
    keys = ["participant", "task", "session", "reason"]
    counts = (
        rows[keys[:-1]]
        .assign(reason=reasons.astype("str"))
        .groupby(keys)
        .size()
        .rename("n")
        .reset_index()
    )
    codes = {sentence: reason.code for reason, sentence in sentences(analysis).items()}
    found = [codes.get(reason.partition(": ")[0]) for reason in counts["reason"]]
    return counts.assign(what=what, code=pd.array(found, "str"))[LEFT_OUT]


def choose_eyes(
    quality: pd.DataFrame, by: Sequence[str], wanted: str, max_loss: float
) -> pd.DataFrame:
    """Keep one row of ``quality`` (eye, data_loss, validation_grade) for each group.

    ``wanted`` is left, right or auto: the right eye, unless it lost more than ``max_loss`` of its
    samples or validated poorly while the left did not.
    """
    if wanted != "auto":
        return quality[quality["eye"] == wanted]
    ranked = quality.assign(
        missing=quality["data_loss"] > max_loss,
        poor=quality["validation_grade"].isin(["poor", "failed"]),
        left=quality["eye"] != "right",
    )
    best = ranked.sort_values(["missing", "poor", "left"], kind="stable").drop_duplicates(list(by))
    return quality.loc[best.index.sort_values()]


def off_screen(fixations: pd.DataFrame, screen_px: tuple[int, int]) -> pd.Series:
    """Mark the fixations that have no position on the screen."""
    x_px, y_px = fixations["x_px"], fixations["y_px"]
    return ~((x_px >= 0) & (x_px < screen_px[0]) & (y_px >= 0) & (y_px < screen_px[1]))
