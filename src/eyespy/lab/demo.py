"""``demo``: a simulated study from its stimuli to its report, and what that recovers."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.answers.intervals import amount_interval, percent_interval
from eyespy.answers.statistics import ALPHA, p_text
from eyespy.common.errors import InputError
from eyespy.common.files import write_text
from eyespy.common.table_files import read_table
from eyespy.lab.simulating import simulate_participants
from eyespy.pipeline.analyze import Results, analyze
from eyespy.simulation.opinions import Opinion, opinion_of
from eyespy.simulation.truth import TRUTH
from eyespy.stimuli.build import build_stimuli
from eyespy.stimuli.new_study import write_template
from eyespy.study.folder import Study
from eyespy.study.session import SessionRecord
from eyespy.study.settings.base import settings_text

PARTICIPANTS = 24
_CONDITIONS = ("U-FG210", "S-FG210")

Row = tuple[str, str, str]


def demo(folder: Path | str = "demo-study", participants: int = PARTICIPANTS) -> Results:
    """Make the digit study in ``folder``, simulate whole participants, and analyse them.

    Half of them see the digits smoothed. An earlier demo in the folder is carried on. A study
    with people's data is never touched.
    """
    root = Path(folder)
    study = Study.open(root) if (root / "study.toml").exists() else _in_two_conditions(root)
    starts = [SessionRecord.open(path).start for path in study.session_folders()]
    if study.adopted_folders() or any(start.kind != "simulated" for start in starts):
        raise InputError(f"{folder}: this study has people's data. Name a new folder for the demo.")
    if (more := participants - len({start.participant for start in starts})) > 0:
        simulate_participants(folder, more)
    return analyze(folder)


def _in_two_conditions(root: Path) -> Study:
    """One eye and 16 kHz sound are all that the analysis uses, and are quicker to simulate."""
    study = write_template(root, "digits")
    settings, rig = study.settings, study.rig
    lighter = {
        "tracker": rig.tracker.model_copy(update={"eyes": "right"}),
        "audio": rig.audio.model_copy(update={"rate_hz": 16_000}),
    }
    write_text(root / "rig.toml", settings_text(rig.model_copy(update=lighter)))
    kept = tuple(each for each in settings.conditions if each.name in _CONDITIONS)
    write_text(root / "study.toml", settings_text(settings.model_copy(update={"conditions": kept})))
    build_stimuli(study := Study.open(root))
    return study


def planted_and_recovered(results: Results) -> pd.DataFrame:
    """Set what the simulation put into a digit study beside what the analysis found in it."""
    trials = results.table("trials").dropna(subset=["status_2", "label"])
    trials = trials[trials["excluded"].isna()]
    rows = [*_answers(results, trials), *_tests(results)] if len(trials) else []
    return pd.DataFrame(rows, columns=["effect", "planted", "recovered (95% interval)"])


def _answers(results: Results, trials: pd.DataFrame) -> Iterator[Row]:
    study = results.sessions.study
    words = list(study.settings.answers.words)
    opinions = [
        opinion_of(name, label, kind, "smoothed" if smoothed else "unsmoothed", words)
        for name, label, kind, smoothed in trials[
            ["stimulus", "label", "stimulus_type", "smoothed"]
        ].to_numpy(object, na_value=None)
    ]
    trials = trials.assign(
        all="all",
        changed=~trials["agree"],
        p_right=list(map(_chance_of, opinions, trials["label"])),
        p_changed=[1 - np.trace(opinion.joint) for opinion in opinions],
    )
    for row in percent_interval(trials, ["condition"], "correct_1").itertuples():
        planted = trials.loc[trials["condition"] == row.condition, "p_right"].mean()
        found = _with_interval(row.percent, row.low, row.high, "%")
        yield f"Right first answers in {row.condition}", f"{100 * planted:.1f}%", found
    for row in percent_interval(trials, ["all"], "changed").itertuples():
        found = _with_interval(row.percent, row.low, row.high, "%")
        yield "Changes of mind", f"{100 * trials['p_changed'].mean():.1f}%", found
    truth = pd.concat(
        read_table(study.session_folder(who, task) / "truth.csv", TRUTH).assign(participant=who)
        for who, task in trials[["participant", "task"]].drop_duplicates().to_numpy()
    )
    true_ms = truth[truth["prompt"] == 1].merge(trials[["participant", "trial"]])["onset_ms"]
    for row in amount_interval(trials, ["all"], "onset_1_ms").itertuples():
        found = _with_interval(row.mean, row.low, row.high, " ms")
        yield "Onset of the first answer", f"{true_ms.mean():.1f} ms", found


def _chance_of(opinion: Opinion, answer: str) -> float:
    return float(opinion.joint[opinion.answers.index(answer)].sum() * (1 - opinion.silence_at(1)))


def _with_interval(value: float, low: float, high: float, unit: str) -> str:
    return f"{value:.1f}{unit}" + (f" ({low:.1f} to {high:.1f})" if pd.notna(low) else "")


def _tests(results: Results) -> Iterator[Row]:
    models = results.table("models")
    smoothing = models[(models["outcome"] == "accuracy_1") & (models["factor"] == "condition")]
    for effect, tests, size in (
        ("Smoothing lowers accuracy", smoothing.dropna(subset="p"), -smoothing["estimate"]),
        ("Gaze foretells the answer", (pooled := results.table("foretelling")), pooled["gain"]),
    ):
        found = "too few people to tell"
        if len(tests):
            p = tests["p"].iloc[0]
            found = f"{'yes' if p <= ALPHA and size.iloc[0] > 0 else 'not shown'}, {p_text(p)}"
        yield effect, "yes", found
