"""Learning from gaze: classify, predict and attend."""

from pathlib import Path
from typing import Literal

from cyclopts import App

from eyespy.cli.options import Texts, screen_size
from eyespy.common.errors import InputError

_SEARCHED_BINS = (16, 64, 256, 1024)


def classify(
    source: Path,
    /,
    *,
    label: str,
    out: Path,
    screen: str | None = None,
    model: Literal["density", "svm", "cnn"] = "density",
    features: Literal["hilbert", "grid"] = "hilbert",
    first: int | None = None,
    pairs: bool = False,
    where: Texts = None,
    bins: str = "256",
    weighting: Literal["boolean", "count", "duration"] = "boolean",
    levels: int = 1,
    periods: int = 1,
    hold_out: Literal["participant", "stimulus", "scanpath"] | None = None,
    folds: int | None = None,
    permutations: int = 199,
    participant: str | None = None,
    seed: int = 0,
) -> None:
    """Measure how well scanpaths tell a label, with participants held out.

    Parameters
    ----------
    source
        A study, a recording or a fixation table.
    label
        The column to predict, such as stimulus, a column of participants.csv, or answer_1.
        An answer is predicted from the fixations before it.
    out
        The folder for the tables, the figures and the trained model.
    screen
        The screen in pixels, such as 1920x1080, for a table that does not give it.
    model
        density: kernel densities of place, time, duration and saccades. svm and cnn: the
        classifiers of Newport, Liu and Di Ieva (2023).
    features
        How svm, cnn and --pairs number the screen's cells.
    first
        Use only this many fixations of each scanpath, in training and in testing.
    pairs
        Also run the paper's SVM on each pair of classes, leaving one scanpath out.
    where
        Use only the fixations that pass a test, such as condition=U-FG210. It can be repeated.
    bins
        The number of cells. A list such as 64,256, or "search" for 16,64,256,1024, is searched
        inside each fold.
    weighting
        What a cell holds.
    levels
        Resolutions side by side, each with a quarter of the cells of the one before.
    periods
        Successive parts of a scanpath that get cells of their own.
    hold_out
        What stays on one side of each split. By default, the participant.
    folds
        By default one for each participant; 10 for many participants, for cnn and for a search.
    permutations
        Shuffles in the test against chance; 0 skips it.
    participant
        A regular expression that finds the person in each participant's name, as `"P[0-9]+"`
        does in P01_run2.
    seed
        For the shuffles and the network's start.
    """
    from eyespy.pipeline.classify import command as work

    result = work.classify(
        source,
        label,
        out,
        screen_px=screen_size(screen),
        model=model,
        features=features,
        bins=_parse_bins(bins),
        weighting=weighting,
        levels=levels,
        periods=periods,
        first=first,
        where=where or (),
        pairs=pairs,
        hold_out=hold_out,
        folds=folds,
        permutations=permutations,
        participant=participant,
        seed=seed,
    )
    print(f"{result.text}\nThe tables, the figures and the model are in {out}.")


def _parse_bins(text: str) -> tuple[int, ...]:
    try:
        return _SEARCHED_BINS if text == "search" else tuple(map(int, text.split(",")))
    except ValueError:
        raise InputError(f"--bins {text}: give a number, a list like 64,256, or search.") from None


def predict(
    model: Path,
    source: Path,
    /,
    *,
    out: Path,
    screen: str | None = None,
    where: Texts = None,
) -> None:
    """Apply a model that classify saved to new scanpaths.

    Parameters
    ----------
    model
        The model.safetensors file.
    source
        A study, a recording or a fixation table.
    out
        The CSV file to write, with one row a scanpath.
    screen
        The screen in pixels, for a table that does not give it.
    where
        Use only the fixations that pass a test. Repeat those that the model was trained with.
    """
    from eyespy.pipeline.classify import predict as work

    result = work.predict(model, source, out, screen_px=screen_size(screen), where=where or ())
    print(f"{result.text}\nThe predictions are in {out}.")


def attend(
    mnist: Path,
    /,
    *,
    out: Path,
    gaze: Path | None = None,
    screen: str | None = None,
    where: Texts = None,
    confidence: float = 0.99,
    epochs: int = 10,
    train_digits: int = 60_000,
    seed: int = 0,
) -> None:
    """Train and test a digit classifier that takes 8x8 glimpses until it is confident.

    Parameters
    ----------
    mnist
        The folder of MNIST's four files, gzipped or not.
    out
        The folder for the tables and figures.
    gaze
        A study, or a table of positions within digits named like train-12, from which to learn
        the top-down map. Without it only the random and saliency policies run.
    screen
        The size of the digit's square image in a table's pixels; 28x28 by default.
    where
        Learn only from the fixations that pass a test, such as phase=bV1. It can be repeated.
    confidence
        Stop when one numeral has this probability, or after twelve glimpses.
    epochs
        Passes over the training digits.
    train_digits
        Train on only the first so many digits, for a quick try.
    seed
        For the random glimpses and the training.
    """
    from eyespy.pipeline.attend import command as work

    result = work.attend(
        mnist,
        out,
        gaze=gaze,
        screen_px=screen_size(screen),
        where=where or (),
        confidence=confidence,
        epochs=epochs,
        train_digits=train_digits,
        seed=seed,
    )
    print(f"{result.text}\nThe tables and figures are in {out}.")


def register(app: App) -> None:
    """Add this module's commands."""
    for command in (classify, predict, attend):
        app.command(command)
