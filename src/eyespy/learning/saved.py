"""Trained classifiers as safetensors files: arrays and JSON, so that loading runs no code."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, ValidationError
from sklearn.pipeline import Pipeline

from eyespy.common.errors import InputError, require_known_version
from eyespy.common.files import replacing
from eyespy.learning.recipes import Recipe, class_scores
from eyespy.learning.reference import Reference
from eyespy.learning.scanpaths import Scanpaths

_ARRAYS = {
    "density": ("classes_", "weights_"),
    "svm": ("classes_", "sides_", "coef_", "intercept_"),
    "cnn": ("classes_", "mean_", "weights_"),
}


class Description(BaseModel, frozen=True, extra="forbid"):
    """All of a saved model but its arrays."""

    version: Literal[1] = 1
    recipe: Recipe
    label: str
    classes: list[str]
    first: int | None
    needs_durations: bool
    screen_guessed: bool = False
    banner: str = ""
    table_digest: str | None = None
    """Of the file that it was trained on, whose screen is therefore known."""


@dataclass(frozen=True)
class Model:
    """A trained estimator whose labels are positions in ``about.classes``."""

    about: Description
    estimator: Any


def save_model(model: Model, path: Path) -> None:
    """Write the model. A density model holds its training fixations, without their viewers."""
    recipe, trained = model.about.recipe, _classifier(model.estimator)
    arrays = {name: getattr(trained, name) for name in _ARRAYS[recipe.model]}
    if recipe.model == "density":
        known = trained.reference_.paths
        # Start times count from each scanpath's own, so that no tracker clock leaves the study.
        points = known.points.copy()
        points[:, 3] -= points[known.starts[known.owner], 3]
        letters = known.stimuli[:, None].view(np.uint32)
        arrays |= {"points": points, "lengths": known.lengths, "stimuli": letters}
        arrays["codes"] = trained.reference_.codes
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with replacing(path) as draft:
        metadata = {"eyespy": model.about.model_dump_json()}
        draft.write_bytes(safetensors.numpy.save(contiguous, metadata))


def load_model(path: Path | str) -> Model:
    """Read a model that ``save_model`` wrote, and try it on one scanpath."""
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such file. Name a model.safetensors.")
    try:
        with safetensors.safe_open(path, "numpy") as stored:
            described = (stored.metadata() or {})["eyespy"]
            require_known_version(path, dict(json.loads(described)).get("version"), 1)
            about = Description.model_validate_json(described)
            arrays = {name: stored.get_tensor(name) for name in list(stored.keys())}
        estimator = about.recipe.estimator()
        trained = _classifier(estimator)
        for name in _ARRAYS[about.recipe.model]:
            setattr(trained, name, arrays[name])
        if about.recipe.model == "density":
            stimuli = arrays["stimuli"].view(f"U{arrays['stimuli'].shape[1]}")[:, 0]
            known = Scanpaths.pack(arrays["points"], arrays["lengths"], stimuli=stimuli)
            trained.reference_ = Reference(
                known, arrays["codes"], trained.screen_px, trained.by_stimulus
            )
        scores = class_scores(estimator, Scanpaths.pack([[0, 0, 200]], [1]))
        if scores.shape != (1, len(about.classes)) or not np.isfinite(scores).all():
            raise ValueError("its arrays do not fit its description")
    except (safetensors.SafetensorError, LookupError, ValueError, TypeError, RuntimeError) as fault:
        cause = "its description is damaged" if isinstance(fault, ValidationError) else fault
        raise InputError(
            f"{path}: it is not a model that this version of eyespy can read ({cause}). Name the "
            "model.safetensors that 'eyespy classify' wrote, or train the model again."
        ) from None
    return Model(about, estimator)


def _classifier(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator
