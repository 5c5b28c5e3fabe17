"""Serving the review page on this computer alone."""

import secrets
import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import waitress

from eyespy.browser.review.desk import Desk
from eyespy.browser.review.web import web_app
from eyespy.common.errors import InputError


@dataclass(frozen=True)
class Ready:
    """The page's address, how many answers await a listener, and what cannot be checked."""

    url: str
    n_waiting: int
    warnings: tuple[str, ...]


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
    try:
        # Left to itself, waitress would share a port that is in use on Windows.
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError):
        raise InputError(
            f"Port {port} is in use or not allowed. Choose another, or leave out --port."
        ) from None
    with listener:
        desk, token = Desk(study, sample_percent), secrets.token_urlsafe(16)
        server = waitress.create_server(web_app(desk, token), sockets=[listener], threads=8)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
        ready(Ready(url, sum(not desk.is_done(key) for key in desk.queue), tuple(desk.warnings)))
        server.run()
