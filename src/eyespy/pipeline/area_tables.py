"""One session's gaze on its areas: cleaned once, then measured by period and over time."""

import numpy as np
import pandas as pd

from eyespy.common.schemas import conform
from eyespy.gaze.courses.bins import bin_looks, bin_pupil, window_loss
from eyespy.gaze.interest.cleaning import as_cleaned, clean_fixations
from eyespy.gaze.interest.hits import assign_areas
from eyespy.gaze.interest.measures import area_measures, area_transitions
from eyespy.gaze.interest.periods import event_ms, period_spans, trim_to_periods
from eyespy.gaze.interest.voice_span import eye_voice_spans
from eyespy.gaze.lines.vote import LEAST_AGREEMENT
from eyespy.gaze.pupil_traces import usable_pupil
from eyespy.pipeline.cache import Step
from eyespy.recordings.model import Recording
from eyespy.sessions.columns import SPANS
from eyespy.sessions.edited import with_moves
from eyespy.sessions.exclusions import counted
from eyespy.sessions.gaze_rows import trial_fixations, trial_samples
from eyespy.sessions.join import in_trials
from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import Session
from eyespy.study.settings.analysis import WHOLE_TRIAL, Analysis

Tables = dict[str, pd.DataFrame]
ANY_WORD = "any word"
"""The one name under which the report sums up the areas of a text."""
_OF_FIXATION = ["area_id", "area", "line", "cleaned"]


def with_cleaning(
    session: Session, recording: Recording, cut: Tables, analysis: Analysis
) -> Tables:
    """Add to ``cut_gaze``'s tables what needs the recording or is slow, and no answer changes.

    ``cleaned`` has the fixations, and ``samples`` the samples, of each trial's eye.
    """
    trials = cut["gaze_trials"]
    mended = session.mended_lines.set_axis(["trial", "start_ms", "mended_line"], axis=1)
    fixations = with_moves(trial_fixations(recording, trials), session)
    cleaned = clean_fixations(
        fixations.merge(mended, "left", on=["trial", "start_ms"]),
        session.areas,
        analysis.cleaning,
        session.geometry.size_px(1),
        is_read=is_read(session.prompts, session.areas),
    )
    same = ["trial", "eye", "start_ms"]
    notes = cleaned[[*same, *_OF_FIXATION]]
    if len(session.drawn_areas):
        found = assign_areas(as_cleaned(cleaned), session.all_areas)
        notes = notes.assign(area_id=found["area_id"], area=found["area"])
    notes = notes.drop_duplicates(same)
    tables = {"cleaned": cleaned, "fixations": cut["fixations"].merge(notes, "left", on=same)}
    if cleaned["line_agreement"].notna().any():
        agreement = trials["trial"].map(cleaned.groupby("trial")["line_agreement"].mean())
        trials = trials.assign(
            line_agreement=agreement.round(3), lines_doubtful=agreement < LEAST_AGREEMENT
        )
    shifts_px = cleaned.groupby("trial")[["shift_x_px", "shift_y_px"]].first()
    if analysis.cleaning.drift_target_px:
        lengths_px = np.hypot(shifts_px["shift_x_px"], shifts_px["shift_y_px"])
        trials = trials.assign(shift_px=trials["trial"].map(lengths_px).round(1))
    eyes = trials["eye"].dropna().unique() if analysis.time_courses else ()
    pupils = {eye: usable_pupil(recording.samples, eye, recording.blinks) for eye in eyes}
    samples = trial_samples(session, recording, trials, pupils)
    for name in ("x_px", "y_px") if shifts_px.notna().any(axis=None) else ():
        shift_px = shifts_px[f"shift_{name}"]
        samples[name] += samples["trial"].map(shift_px).fillna(0).astype(np.float32)
    return cut | tables | {"gaze_trials": trials, "samples": samples}


def is_read(prompts: pd.DataFrame, areas: pd.DataFrame) -> bool:
    """Tell whether speech follows the areas in order. A free description does not."""
    running = prompts[prompts["every_word"].fillna(False)]
    return bool(len(running) and (running["expect"].count() or areas["text"].count()))


def area_tables(
    session: Session,
    trials: pd.DataFrame,
    events: pd.DataFrame,
    cleaned: pd.DataFrame,
    samples: pd.DataFrame,
    analysis: Analysis,
) -> tuple[Tables, list[pd.DataFrame]]:
    """Return the session's rows of the tables of areas and time courses, and of left_out.csv.

    ``trials`` and ``events`` are its rows of trials.csv and events.csv.
    """
    trials = trials[trials["eye"].notna()].reset_index(drop=True)
    trials["excluded"] = trials["excluded"].fillna(trials["gaze_excluded"])
    used = trials["excluded"].isna()
    found: dict[str, list[pd.DataFrame]] = {}
    left_out = []

    spans = period_spans(trials, events, analysis.periods)
    for name in analysis.periods:
        lacking = spans.loc[spans["period"] == name, "start_ms"].isna().to_numpy() & used
        reasons = lacking.map({True: Reason.NO_PERIOD.value})
        left_out.append(counted(trials, f"trials' period {name}", reasons, analysis))
    spans = spans.dropna(subset="start_ms").sort_values("trial", kind="stable")
    spans = spans[["trial", "period", "start_ms", "end_ms"]]
    found["periods"] = [in_trials(spans, trials)]
    # Apart, or a look at an area drawn over a text would end every word's first pass.
    for areas in filter(len, (session.areas, session.drawn_areas)) if len(spans) else ():
        inside = trim_to_periods(as_cleaned(cleaned), spans)
        found.setdefault("areas", []).append(in_trials(area_measures(inside, areas, spans), trials))
        moves = in_trials(area_transitions(inside, areas), trials)
        found.setdefault("transitions", []).append(moves)

    areas = session.all_areas
    has_courses = len(samples) and (len(areas) or analysis.time_courses)
    for name, course in analysis.courses.items() if has_courses else ():
        zero_ms = event_ms(trials, events, course.lock, course.offset_ms)
        zeros = trials[["trial"]].assign(zero_ms=zero_ms)
        reasons = (zeros["zero_ms"].isna() & used).map({True: Reason.NO_EVENT.value}).astype("str")
        rows = {"pupil_course": bin_pupil(samples, zeros, course)} if "pupil" in samples else {}
        own = trials
        if len(areas):
            rows["looks"] = looks = bin_looks(samples, areas, zeros, course)
            looks["denominator"] = course.denominator
            lossy = looks.loc[window_loss(looks, ["trial"]) > course.max_loss, "trial"]
            reasons[trials["trial"].isin(lossy) & used] = Reason.WINDOW_LOST.value
            own = trials.assign(excluded=trials["excluded"].fillna(reasons))
        left_out.append(counted(trials, f"trials' time course {name}", reasons, analysis))
        for table, binned in rows.items():
            binned.insert(1, "time_course", name)
            found.setdefault(table, []).append(in_trials(binned, own))
    return {name: pd.concat(parts, ignore_index=True) for name, parts in found.items()}, left_out


def with_spans(
    session: Session, words: pd.DataFrame, trials: pd.DataFrame, gaze: Step
) -> pd.DataFrame:
    """Add the eye-voice spans to a session's words, in the trials whose gaze is usable."""
    usable = trials.loc[trials["eye"].notna() & trials["gaze_excluded"].isna(), ["trial"]]
    if usable.empty:
        return words.join(conform(words[[]], SPANS))
    whole = usable.assign(period=WHOLE_TRIAL, start_ms=0, end_ms=np.inf)
    fixations = trim_to_periods(as_cleaned(gaze.table("cleaned")), whole)
    return words.join(eye_voice_spans(words, fixations, session.areas))


def area_totals(session: Session, tables: Tables, is_text: bool, analysis: Analysis) -> Tables:
    """Return the few sums that the report needs of a session, so that it reads no long table."""
    used = {name: rows[rows["excluded"].isna()] for name, rows in tables.items()}
    totals = {}
    if (areas := used.get("areas")) is not None:
        areas = areas.assign(n_areas=1)
        if is_text:
            is_drawn = areas["area"].isin(session.drawn_areas["area"])
            areas["area"] = areas["area"].where(is_drawn, ANY_WORD)
        areas["n_fixated"], areas["n_first_pass"] = areas["n_runs"] > 0, ~areas["skipped"]
        sums = ["n_areas", "n_fixated", "n_first_pass", "n_fixations", "dwell_ms"]
        sums += ["first_entry_ms", "gaze_duration_ms"]
        totals["area_totals"] = _sums(areas, ["task", "period", "area"], sums)
    if (moves := used.get("transitions")) is not None and not is_text:
        totals["transition_totals"] = _sums(
            moves, ["period", "from_area", "to_area"], ["n_transitions"]
        )
    if (looks := used.get("looks")) is not None and (analysis.time_courses or not is_text):
        by = ["time_course", "area", "bin_ms"]
        totals["look_totals"] = _sums(looks, by, ["n_samples", "n_valid"])
    return totals


def _sums(rows: pd.DataFrame, by: list[str], columns: list[str]) -> pd.DataFrame:
    return rows.groupby(["participant", *by], sort=False)[columns].sum().reset_index()
