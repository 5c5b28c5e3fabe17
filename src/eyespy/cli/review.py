"""The command that opens the page for checking spoken answers."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App

from eyespy.cli.options import open_page
from eyespy.common.wording import how_many

if TYPE_CHECKING:
    from eyespy.browser.review.command import Ready


def register(app: App) -> None:
    app.command(review)
    app.command(import_textgrids)


def review(study: Path, /, *, port: int = 0, sample_percent: float = 3) -> None:
    """Check doubtful answers and words by ear, on a page that only this computer can open.

    Parameters
    ----------
    study
        The study folder.
    port
        The port to listen on; 0 takes a free one.
    sample_percent
        The share of accepted answers to mix in, from which the report states an error rate.
    """
    from eyespy.browser.review.command import review_answers

    review_answers(study, port=port, sample_percent=sample_percent, ready=_announce)
    print(f'Your decisions are saved. For new results: eyespy analyze "{study}"')


def import_textgrids(study: Path, /, *textgrids: Path, undo: bool = False) -> None:
    """Take words and times from Praat or the Montreal Forced Aligner as a person's decisions.

    Parameters
    ----------
    study
        The study folder.
    textgrids
        TextGrid files or folders of them, named as 'eyespy export' names them.
    undo
        Take back what these files decided.
    """
    from eyespy.exchange.textgrids.importing import import_textgrids

    done = import_textgrids(study, textgrids, undo=undo)
    verb, rest = ("Took back", "decided nothing") if undo else ("Took", "change nothing")
    print(
        f"{verb} the decisions of {done.n_changed} of {how_many(done.n_files, 'TextGrid')}", end=""
    )
    print(f"; the others {rest}." if done.n_changed < done.n_files else ".")
    if done.n_changed:
        print(f'For new results: eyespy analyze "{study}"')


def _announce(ready: "Ready") -> None:
    for warning in ready.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    if ready.n_passages:
        print(f"Recordings with doubtful words or starts: {ready.n_passages}.")
    print(f"Answers to check: {ready.n_waiting}.", end=" ")
    open_page(ready.url)
