"""One card a stimulus: its picture under everybody's gaze, and the answers that it got."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from eyespy.answers import confusions, rates
from eyespy.gaze.maps import Points, split_by
from eyespy.pipeline.study_data import StudyData
from eyespy.report.gallery import MOST_PATHS, icon, large_picture, small_picture
from eyespy.report.scene import Box, Scene
from eyespy.report.section import Section
from eyespy.sessions.trial_key import TRIAL, session_name
from eyespy.study.geometry import size_px
from eyespy.study.settings.rig import Rig

PLACE = 70
TITLE = "Gallery"

MOST_SMALL, MOST_LARGE = 600, 200
_MOST_UNNAMED = 12  # more trials than this, with no name for their stimuli, are pooled
_SIDE_PX, _WHOLE_SCREEN_PX = 360, 640
_MOST_POOLED = 60
_GROUPS = ("unsmoothed", "smoothed", rates.BY_HAND)


@dataclass(frozen=True)
class Showing:
    """The trials that showed one stimulus in one way."""

    stimulus: str
    scene: Scene
    trials: np.ndarray
    """Their rows in the study's ``used_trials``."""


def applies(study: StudyData) -> bool:
    return len(study.fixations) > 0 or (study.rig is not None and len(study.used_trials) > 0)


def build(study: StudyData) -> Section:
    tables, bars = {}, {}
    # A picture that eyespy prepared stands alone at the centre, so a thumbnail shows it well.
    rig = None if study.scenes.has_areas or study.settings.listed_tasks else study.rig
    has_gaze = len(study.fixations) > 0
    showings = _by_stimulus(study) if rig else _by_scene(study)
    if study.has_scores:
        shares, scores = (
            confusions.distributions(study.answers),
            rates.stimulus_rates(study.answers),
        )
        tables, bars = {"stimulus_rates": scores, "distributions": shares}, _bars(study, shares)
        totals = scores.groupby("stimulus")[["n_correct", "n"]].sum()
        rate = (totals["n_correct"] / totals["n"]).dropna()
        showings.sort(key=lambda showing: rate.get(showing.stimulus, np.inf))

    trials = study.used_trials
    points = _points(study)
    of_trial = split_by(points.trial, len(trials))
    about = trials.reindex(columns=["label", "source"]).to_numpy(object, na_value=np.nan)
    people, tracked = pd.factorize(trials["participant"])[0], trials["recording"].notna().to_numpy()
    cards = []
    for showing in showings[: MOST_SMALL if rig else MOST_LARGE]:
        scene, rows = showing.scene, np.concatenate([of_trial[row] for row in showing.trials])
        if not rig:
            pictures = [partial(large_picture, scene, study.fixations.iloc[rows], study.kernel)]
        elif not scene.has_picture:
            pictures = []
        elif not tracked[showing.trials].any():
            pictures = [partial(icon, scene, _SIDE_PX)]
        else:
            view = study.kernel, *_view(study, rig)
            pictures = [partial(small_picture, scene, own, *view) for own in (None, points[rows])]
        label, source = about[showing.trials[0]]
        cards.append(
            {
                "stimulus": showing.stimulus,
                "label": label,
                "source": source,
                "pictures": list(map(study.drawn.picture, pictures)),
                "has_picture": scene.has_picture,
                "n_fixations": len(rows),
                "n_trials": len(showing.trials),
                "n_people": len(set(people[showing.trials])),
                "bars": bars.get(showing.stimulus, {}),
            }
        )
    values = {
        "pooled": _pooled(study, points, rig) if has_gaze else {},
        "cards": cards,
        "n_showings": len(showings),
        "layout": "large" if not rig else "wide" if study.settings.stimuli.fill_screen else "small",
        "has_gaze": has_gaze,
        "has_pictures": any(showing.scene.has_picture for showing in showings),
        "has_areas": any(showing.scene.outlines for showing in showings),
        "has_paths": has_gaze and any(len(each.trials) <= MOST_PATHS for each in showings),
        "has_maps": has_gaze and any(len(each.trials) > MOST_PATHS for each in showings),
        "kernel": study.kernel,
        "sigma_deg": study.settings.analysis.sigma_deg,
        "has_degrees": study.sessions.geometry.size_px(1) is not None,
    }
    return Section(tables=tables, values=values)


def _points(study: StudyData) -> Points:
    """Return the fixations, each with its row of ``used_trials`` as its trial."""
    trials = pd.MultiIndex.from_frame(study.used_trials[TRIAL])
    rows = trials.get_indexer(pd.MultiIndex.from_frame(study.fixations[TRIAL]))
    return replace(
        Points.of(study.fixations.drop(columns=[*TRIAL, "stimulus"]), study.kernel), trial=rows
    )


def _by_stimulus(study: StudyData) -> list[Showing]:
    """Pool each stimulus's conditions, and show it as in the first trial with gaze."""
    trials = study.used_trials[["stimulus", "recording"]].reset_index(drop=True)
    trials = trials.sort_values("recording", key=pd.isna, kind="stable")
    return [
        Showing(str(stimulus), _scene_of(study, rows[0]), np.asarray(rows))
        for stimulus, rows in trials.dropna(subset="stimulus").groupby("stimulus").groups.items()
    ]


def _by_scene(study: StudyData) -> list[Showing]:
    """Keep apart the versions of a stimulus, so that no gaze lies on a screen it never saw."""
    has_gaze = len(study.fixations) > 0
    trials = study.gaze_trials if has_gaze else study.used_trials
    found: dict[tuple[str, Scene], list[int]] = {}
    rows = study.used_trials.index.get_indexer(trials.index)
    keys = trials[TRIAL].itertuples(index=False, name=None)
    for row, key, stimulus in zip(rows, keys, trials["stimulus"], strict=True):
        scene = study.scenes.of_trial(key)
        if not (has_gaze or scene.has_picture):
            continue
        if pd.isna(stimulus):
            few = len(trials) <= _MOST_UNNAMED
            stimulus = f"{session_name(*key[:-1])}, trial {key[-1]}" if few else "Pooled trials"
        found.setdefault((stimulus, scene), []).append(row)
    return [Showing(name, scene, np.array(own)) for (name, scene), own in found.items()]


def _view(study: StudyData, rig: Rig) -> tuple[Box, int]:
    """Return the part of the screen where the stimuli stood, and the size to draw it at."""
    style, (width, height) = study.settings.stimuli, study.kernel.screen_px
    if style.fill_screen:
        return (0, 0, width, height), _WHOLE_SCREEN_PX
    x, y = width // 2, height // 2
    half = min(round(0.6 * size_px(rig.screen, style.size_deg)), x, y)
    return (x - half, y - half, x + half, y + half), _SIDE_PX


def _looked_at(study: StudyData) -> tuple[Box, int]:
    """Return the part of the screen that holds all but stray gaze, and the size to draw it at."""
    low, high = np.quantile(study.fixations[["x_px", "y_px"]].to_numpy(float), (0.005, 0.995), 0)
    margin_px = 3 * study.kernel.sigma_px
    corners = np.clip([low - margin_px, high + margin_px], 0, study.kernel.screen_px)
    left, top, right, bottom = corners.astype(int).ravel().tolist()
    return (left, top, right, bottom), _WHOLE_SCREEN_PX


def _pooled(
    study: StudyData, points: Points, rig: Rig | None
) -> dict[str, list[tuple[str, bytes]]]:
    """Return a map for each label and each participant. ``rig`` says that stimuli are centred."""
    blank = replace(_scene_of(study, points.trial[0]), layers=(), outlines=())
    view = study.kernel, *(_view(study, rig) if rig else _looked_at(study))
    seen, of_fixation = np.unique(points.trial, return_inverse=True)
    trials = study.used_trials[["label", "participant", "stimulus"]].iloc[seen]
    found: dict[str, list[tuple[str, bytes]]] = {}
    for column in ("label", "participant"):
        codes, names = pd.factorize(trials[column], sort=True)
        # Where each label has one stimulus, the cards show the same.
        repeats = column == "label" and len(names) == trials["stimulus"].nunique()
        if not 1 < len(names) <= _MOST_POOLED or repeats:
            continue
        for code, name in enumerate(names):
            own = points[np.flatnonzero(codes[of_fixation] == code)]
            scene = _scene_of(study, own.trial[0]) if rig and column == "label" else blank
            picture = study.drawn.picture(partial(small_picture, scene, own, *view))
            found.setdefault(column, []).append((str(name), picture))
    return found


def _scene_of(study: StudyData, row: int) -> Scene:
    return study.scenes.of_trial(tuple(study.used_trials[name].iloc[row] for name in TRIAL))


def _bars(study: StudyData, shares: pd.DataFrame) -> dict[str, dict[str, list[tuple[str, float]]]]:
    """Return each stimulus's answers with their percentages, for each group."""
    bars: dict[str, dict[str, list[tuple[str, float]]]] = {}
    for group in _GROUPS:
        name, rows = study.group_name(group), shares[shares["group"] == group]
        for stimulus, answer, percent in rows[["stimulus", "answer", "percent"]].to_numpy():
            bars.setdefault(stimulus, {}).setdefault(name, []).append((answer, percent))
    return bars
