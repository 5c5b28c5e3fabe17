"""``eyespy predict``: a saved classifier applied to new scanpaths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from eyespy.common.errors import InputError
from eyespy.common.files import digest
from eyespy.common.outputs import output_file
from eyespy.common.table_files import write_table
from eyespy.learning.recipes import class_scores
from eyespy.learning.saved import Description, Model, load_model
from eyespy.learning.scanpaths import ScreenPx, members
from eyespy.pipeline.classify.scanpaths import scanpaths_of, selected_source
from eyespy.pipeline.source import fixation_file

_BATCH = 5000


@dataclass(frozen=True)
class Predictions:
    """One row a scanpath, and what the user should know about them."""

    table: pd.DataFrame
    text: str


def predict(
    model: Model | Path | str,
    source: Path | str,
    out: Path | str | None = None,
    *,
    screen_px: ScreenPx | None = None,
    where: Sequence[str] = (),
) -> Predictions:
    """Classify each scanpath of a study, a recording or a table; ``out`` names a CSV file.

    Scanpaths are cut as in training. Gaze on a screen of another size is scaled to the model's.
    A table that names no screen needs ``screen_px``, unless the model was trained on it.
    """
    if out is not None:
        inputs = [fixation_file(source), None if isinstance(model, Model) else model]
        with output_file(out, "predict", inputs) as draft:
            result = predict(model, source, screen_px=screen_px, where=where)
            write_table(draft, result.table)
        return result
    model = model if isinstance(model, Model) else load_model(model)
    about, trained_px = model.about, model.about.recipe.screen_px
    loaded = selected_source(source, screen_px, where, usual_px=trained_px)
    trials, notes = scanpaths_of(loaded, about.label, about.first)
    if not loaded.screen_given:
        notes += _on_unknown_screen(fixation_file(source), about)
    paths = trials.paths
    if about.needs_durations and np.isnan(paths.points[:, 2]).all():
        raise InputError(
            f"{source}: it has no durations, and the model was trained with them. Add the column "
            "duration_ms, or train on a table without it."
        )
    if not about.needs_durations:  # a density model would compare them with made-up ones
        paths = replace(paths, points=paths.points * [1, 1, np.nan, 1])
    if loaded.screen_px != trained_px and about.screen_guessed:
        notes.append("The model's screen was guessed, so gaze is taken in its own pixels.")
    elif loaded.screen_px != trained_px:
        scale = [*np.divide(trained_px, loaded.screen_px), 1, 1]
        paths = replace(paths, points=paths.points * scale)
        notes.append(f"Gaze is scaled to the model's screen of {trained_px[0]}x{trained_px[1]} px.")
    best, probability = np.empty(len(paths), int), np.full(len(paths), np.nan)
    for batch in members(np.arange(len(paths)) // _BATCH).values():
        scores = class_scores(model.estimator, paths[batch])
        best[batch] = scores.argmax(axis=1)
        if about.recipe.model != "svm":
            probability[batch] = special.softmax(scores, axis=1).max(axis=1)
    table = trials.rows(predicted=np.array(about.classes)[best], probability=probability)
    lines = [f"Predicted {about.label} for {len(table):,} scanpaths."]
    if about.banner:
        lines.append(f"The model was trained on: {about.banner}.")
    if len(known := table[table["truth"].isin(about.classes)]):
        right = int((known["truth"] == known["predicted"]).sum())
        lines.append(
            f"{right:,} of the {len(known):,} with a known {about.label} are right. That is a fair "
            "test only if their participants were not in training."
        )
    return Predictions(table, "\n".join([*lines, *notes]))


def _on_unknown_screen(table: Path, about: Description) -> list[str]:
    """Refuse any table but the model's own. A model of release 0.1.0 cannot tell, and warns."""
    size = "{}x{}".format(*about.recipe.screen_px)
    if about.table_digest is None:
        return [f"The table gives no screen. Add --screen, unless it was the model's {size}."]
    if digest(table) != about.table_digest:
        raise InputError(
            f"{table}: it does not say how large its screen was, and gaze from another screen "
            f"must be scaled. Add the size: --screen {size} if it was the model's."
        )
    return []
