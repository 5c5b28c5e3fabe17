"""``eyespy classify``: how well scanpaths tell a label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.files import digest, write_text
from eyespy.common.outputs import output_folder
from eyespy.common.table_files import write_table
from eyespy.common.wording import how_many
from eyespy.gaze.criteria import find_column
from eyespy.learning.design import Design, Unit, plan
from eyespy.learning.evaluation import Evaluation, evaluate, fold_count
from eyespy.learning.features import CellWeighting
from eyespy.learning.recipes import FeatureName, ModelName, Recipe
from eyespy.learning.saved import Description, Model, save_model
from eyespy.learning.scanpaths import Floats, ScreenPx
from eyespy.learning.svm import pairwise_accuracy
from eyespy.learning.trials import Trials
from eyespy.pipeline.classify.scanpaths import scanpaths_of, selected_source
from eyespy.pipeline.source import Source, fixation_file
from eyespy.report.learning.summary import measures, sentences

_TABLE_LIMIT = 100_000_000


@dataclass(frozen=True)
class Classification:
    """What ``classify`` found. ``model`` is trained on all the scanpaths."""

    predictions: pd.DataFrame
    confusion: pd.DataFrame
    """Counts, with the true classes as the index and the predicted ones as columns."""
    summary: pd.DataFrame
    evaluation: Evaluation
    pairs: pd.DataFrame | None
    model: Model
    text: str


def classify(
    source: Path | str,
    label: str,
    out: Path | str | None = None,
    *,
    screen_px: ScreenPx | None = None,
    model: ModelName = "density",
    features: FeatureName = "hilbert",
    bins: Sequence[int] = (256,),
    weighting: CellWeighting = "boolean",
    levels: int = 1,
    periods: int = 1,
    first: int | None = None,
    where: Sequence[str] = (),
    pairs: bool = False,
    hold_out: Unit | None = None,
    folds: int | None = None,
    permutations: int = 199,
    seed: int = 0,
    participant: str | None = None,
) -> Classification:
    """Cross-validate a classifier of the scanpaths in a study, a recording or a fixation table.

    The arguments are those of ``eyespy classify``. With ``out``, the tables, the figures and the
    model are also written to that folder.
    """
    if min(permutations, seed) < 0 or (folds is not None and folds < 2):
        raise InputError("--permutations and --seed must be at least 0, and --folds at least 2.")
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)
    loaded = selected_source(source, screen_px, where, participant=participant)
    label = find_column(label, loaded.fixations.columns)
    trials, notes = scanpaths_of(loaded, label, first)
    if unlabelled := int(trials.table["truth"].isna().sum()):
        notes.append(f"{how_many(unlabelled, 'scanpath')} left out: no {label}.")
        known = trials.table["truth"].notna().to_numpy()
        trials = Trials(trials.paths[known], trials.table[known], trials.left_out)
    design = plan(trials, label, hold_out)
    recipe = Recipe(loaded.screen_px, model, features, tuple(bins), weighting, levels, periods)
    if model == "density" and not pairs and recipe != Recipe(loaded.screen_px):
        notes.append("The density model uses no cells: their options are for svm, cnn and --pairs.")
    timed = bool(np.isfinite(design.paths.points[:, 2]).any())
    if weighting == "duration" and not timed:
        raise InputError(f"{source}: it has no durations to weigh by. Add duration_ms.")
    if pairs and len(bins) > 1:
        raise InputError("--pairs is the paper's protocol, with one number of bins. Give one.")
    if (pairs or model != "density") and len(design.codes) * max(bins) * periods > _TABLE_LIMIT:
        raise InputError(
            f"Scanpaths times bins times periods may be at most {_TABLE_LIMIT:,}. Choose fewer "
            "--bins or scanpaths, or the density model."
        )
    recipe = replace(
        recipe,
        by_stimulus=design.by_stimulus,
        priors="equal" if design.level == "participant" else "counted",
        seed=seed,
    )
    names = np.array(design.classes)
    paired = None
    if pairs:
        paired = pairwise_accuracy(recipe.cells().transform(design.paths), names[design.codes])
    found = evaluate(recipe, design, folds or fold_count(recipe, design), permutations)
    about = Description(
        recipe=recipe,
        label=label,
        classes=design.classes,
        first=first,
        needs_durations=timed and (model == "density" or weighting == "duration"),
        banner=loaded.banner,
        table_digest="" if loaded.study else digest(fixation_file(source)),
    )
    trained = _train(about, design)
    counts = np.bincount(design.codes * len(names) + found.predicted, minlength=len(names) ** 2)
    result = Classification(
        trials.rows(
            predicted=names[found.predicted], baseline=names[found.baseline], fold=found.folds + 1
        ),
        pd.DataFrame(counts.reshape(len(names), -1), pd.Index(names, name="truth"), names),
        measures(about, design, found),
        found,
        paired,
        trained,
        "\n".join([*sentences(about, design, found, paired, trained.about.recipe.bins), *notes]),
    )
    if out is not None:
        with output_folder(out, "classify", [source]) as draft:
            _write(result, loaded, design.paths.points[: design.paths.lengths[0], :2], draft)
    return result


def _train(about: Description, design: Design) -> Model:
    """Train on everything, and record the number of bins that a search chose."""
    estimator = about.recipe.fit(design.paths, design.codes)
    if about.recipe.model != "density":
        chosen = replace(about.recipe, bins=(estimator[0].bins,))
        about = about.model_copy(update={"recipe": chosen})
    return Model(about, estimator)


def _write(result: Classification, source: Source, example: Floats, out: Path) -> None:
    from eyespy.report.gaze_images import backdrop
    from eyespy.report.learning import figures
    from eyespy.report.learning.paper import curve_figure, pairs_figure
    from eyespy.report.style import save_figure

    about, found = result.model.about, result.evaluation
    write_table(out / "predictions.csv", result.predictions)
    write_table(out / "summary.csv", result.summary)
    write_table(out / "confusion.csv", result.confusion.reset_index(allow_duplicates=True))
    write_table(out / "accuracy_by_fixations.csv", found.curve)
    write_table(out / "evidence.csv", found.evidence)
    if result.pairs is not None:
        write_table(out / "pairs.csv", result.pairs)
        save_figure(pairs_figure(result.pairs, about), out / "pairs.png")
    if about.recipe.features == "hilbert" and (
        result.pairs is not None or about.recipe.model != "density"
    ):
        save_figure(curve_figure(example, about), out / "curve.png")
    write_text(out / "summary.txt", result.text + "\n")
    save_model(result.model, out / "model.safetensors")
    seen = result.predictions.groupby("truth")["stimulus"].unique()
    backdrops = {
        name: backdrop(image, about.recipe.screen_px)
        for name in found.evidence["truth"].unique()
        if len(seen[name]) == 1 and (image := source.image(seen[name][0]))
    }
    save_figure(figures.confusion_figure(result.confusion, about), out / "confusion.png")
    save_figure(figures.accuracy_figure(found, about), out / "accuracy_by_fixations.png")
    save_figure(figures.evidence_figure(found.evidence, about, backdrops), out / "evidence.png")
