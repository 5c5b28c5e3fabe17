"""Simulated viewings in which gaze changes with time, and answers take their own time."""

import numpy as np
import pandas as pd

from eyespy.gaze.foretelling import foretelling
from eyespy.gaze.maps import Kernel
from eyespy.gaze.paired import compare_pair
from eyespy.gaze.span import sweep_table, trial_sweep
from eyespy.sessions.phases import add_phases
from eyespy.study.settings.analysis import Analysis

KERNEL = Kernel((1024, 768))
PLACES_PX = {"4": (430, 470), "9": (560, 200)}


def viewed(rng, trials, answer_pull=0.0, n_fixations=20):
    """Return the fixations of trials with answers and onsets. Gaze sweeps rightwards with time.

    Each person has a habit of their own. In the second before an answer, a fixation goes to
    that answer's place with the chance ``answer_pull``.
    """
    rows = trials.loc[trials.index.repeat(n_fixations)].reset_index(drop=True)
    duration_ms = rng.gamma(4, 75, (len(trials), n_fixations))
    trial_ms = (150 + duration_ms.cumsum(axis=1) - duration_ms).ravel()
    rows = rows.assign(trial_ms=trial_ms, start_ms=trial_ms, duration_ms=duration_ms.ravel())
    rows = rows.assign(offset_1_ms=rows["onset_1_ms"] + 400, offset_2_ms=rows["onset_2_ms"] + 400)
    rows = add_phases(rows, (1500, 5500))
    person = pd.factorize(rows["participant"])[0]
    place_px = np.column_stack([250 + 0.35 * np.minimum(trial_ms, 1400), np.full(len(rows), 384)])
    place_px += rng.normal(0, 40, place_px.shape)
    coming = rows["answer_1"].where(rows["phase"] == "bV1", rows["answer_2"])
    pulled = rows["lapse_ms"].between(-1000, 0) & (rng.random(len(rows)) < answer_pull)
    for answer, own_px in PLACES_PX.items():
        place_px[pulled & (coming == answer)] = rng.normal(
            own_px, 20, (sum(pulled & (coming == answer)), 2)
        )
    place_px += rng.normal(0, 25, (person.max() + 1, 2))[person]
    return rows.assign(x_px=place_px[:, 0].clip(0, 1023), y_px=place_px[:, 1].clip(0, 767))


def answered(rng, n_people, n_stimuli, nine=None, slower_ms=300):
    """Return trials in which "9" is the slower first answer, and some people are prone to it."""
    person, item = np.indices((n_people, n_stimuli)).reshape(2, -1)
    if nine is None:
        prone = rng.normal(0, 0.8, n_people)[person] + rng.normal(-1, 1, n_stimuli)[item]
        nine = rng.logistic(size=len(person)) < prone
    return pd.DataFrame({"participant": person.astype(str), "stimulus": item.astype(str)}).assign(
        task="verbal",
        trial=item,
        condition="A",
        smoothed=False,
        answer_1=np.where(nine, "9", "4"),
        answer_2=np.where(nine, "4", "9"),
        correct_1=~nine,
        onset_1_ms=800 + slower_ms * nine + rng.normal(0, 100, len(person)),
        onset_2_ms=rng.normal(5100, 100, len(person)),
    )


def paired_p(seed, answer_pull=0.0):
    """Twelve people say 4 at 800 ms and then 9; twelve say 9 at 1,100 ms and then 4."""
    rng = np.random.default_rng(seed)
    trials = answered(rng, 24, 1, np.arange(24) < 12)
    analysis = Analysis(permutations=199, seed=seed)
    return compare_pair(viewed(rng, trials, answer_pull), trials, ("4", "9"), KERNEL, analysis).p


def pooled(seed, answer_pull=0.0):
    rng = np.random.default_rng(seed)
    trials = answered(rng, 24, 30)
    return foretelling(viewed(rng, trials, answer_pull, 6), trials, 24, 199, rng).iloc[0]


def sweep_p(seed, lingering=0.0, n_people=6):
    """Hard stimuli have 13 fixations and easy ones 19. On hard ones, gaze may linger at a spot."""
    rng = np.random.default_rng(seed)
    trials = answered(rng, n_people, 20)
    hard = trials["trial"] % 2 == 0
    trials["correct_1"] = trials["correct_2"] = rng.random(len(trials)) < np.where(hard, 0.5, 0.95)
    rows = trials.loc[trials.index.repeat(np.where(hard, 13, 19))].reset_index(drop=True)
    x_px, y_px = rng.normal((512, 384), 70, (len(rows), 2)).T
    at_spot = (rows["trial"] % 2 == 0) & (np.hypot(x_px - 512, y_px - 384) < 60)
    duration_ms = rng.gamma(3, 100, len(rows)) * (1 + lingering * at_spot)
    sweep = trial_sweep(rows.assign(x_px=x_px, y_px=y_px, duration_ms=duration_ms), KERNEL)
    return sweep_table(sweep, trials)["p_corrected"].min()
