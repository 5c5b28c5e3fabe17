"""The work of ``eyespy review``."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from eyespy.browser.review.desk import Desk
from eyespy.browser.review.web import web_app
from eyespy.browser.server import listening, serve


@dataclass(frozen=True)
class Ready:
    """The page's address, how many answers await a listener, and what cannot be checked."""

    url: str
    n_waiting: int
    warnings: tuple[str, ...]
    n_passages: int = 0
    """How many recordings of continuous speech have doubtful words or starts."""


def review_answers(
    study: Path | str,
    *,
    port: int = 0,
    sample_percent: float = 3,
    ready: Callable[[Ready], object] = print,
) -> None:
    """Serve the page on which a person checks spoken answers, until Ctrl+C.

    Parameters
    ----------
    study
        The study folder. Sessions that have not been analysed yet are analysed first.
    port
        The port on 127.0.0.1; 0 takes a free one.
    sample_percent
        The share of accepted answers that is mixed in. A larger sample contains a smaller one.
    ready
        Called once the page can be opened.
    """
    with listening(port) as listener:
        desk = Desk(study, sample_percent)
        n_waiting = sum(not done for done in desk.queue.values())
        serve(
            listener,
            partial(web_app, desk),
            lambda url: ready(Ready(url, n_waiting, tuple(desk.warnings), len(desk.passages))),
        )
