"""Changes of mind: gaze before one answer against gaze before the other."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from eyespy.answers.intervals import overall, percent_interval
from eyespy.common.files import file_stem
from eyespy.gaze.paired import Pair, compare_pairs, pairs_table
from eyespy.pipeline.study_data import StudyData
from eyespy.report.gaze_pairs import pair_figure
from eyespy.report.scene import Scene, paint
from eyespy.report.section import Section

PLACE = 10
TITLE = "Paired heat maps"

_ALWAYS_SHOWN = 4


def applies(study: StudyData) -> bool:
    return study.has_two_answers


def build(study: StudyData) -> Section:
    trials, analysis = study.spoken_gaze_trials, study.settings.analysis
    has_gaze = len(trials) > 0 and len(study.fixations) > 0
    pairs = compare_pairs(study.fixations, trials, study.kernel, analysis) if has_gaze else []
    named = {_name(pair): pair for pair in sorted(pairs, key=lambda pair: not pair.significant)}
    figures = {}
    for name, pair in named.items():
        own = (trials["stimulus"] == pair.stimulus) & (
            trials["smoothed"].fillna(False) == pair.smoothed
        )
        figures[name] = partial(_figure, pair, study.scenes.typical_of(trials[own]))
    values = {
        "has_gaze": has_gaze,
        "settings": analysis,
        "changed": overall(
            percent_interval, study.used_trials.assign(changed=~pd.col("agree")), "changed"
        ),
        "pairs": list(named.items())[:_ALWAYS_SHOWN],
        "more_pairs": list(named.items())[_ALWAYS_SHOWN:],
        "n_tested": sum(pair.testable for pair in pairs),
        "differed": [pair for pair in pairs if pair.significant],
    }
    return Section({"paired_maps": pairs_table(pairs)} if has_gaze else {}, figures, values)


def _name(pair: Pair) -> str:
    return file_stem(f"pair-{pair.stimulus}-{'smoothed' if pair.smoothed else 'unsmoothed'}")


def _figure(pair: Pair, scene: Scene, banner: str) -> Figure:
    return pair_figure(pair, paint(scene), banner)
