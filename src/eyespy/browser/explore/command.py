"""The work of ``eyespy explore``."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from eyespy.browser.explore.explorer import Explorer
from eyespy.browser.explore.web import web_app
from eyespy.browser.server import listening, serve


def explore(study: Path | str, *, port: int = 0, ready: Callable[[str], object] = print) -> None:
    """Serve the page that shows a study's trials and maps, until Ctrl+C.

    Parameters
    ----------
    study
        The study folder. Sessions that have not been analysed yet are analysed first.
    port
        The port on 127.0.0.1; 0 takes a free one.
    ready
        Called with the page's address, once it can be opened.
    """
    # A map is many small products, for which more threads only wait for each other.
    with listening(port) as listener, threadpool_limits(1, "blas"):
        explorer = Explorer(study)
        explorer.load()
        serve(listener, partial(web_app, explorer), ready)
