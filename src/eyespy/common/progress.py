"""Progress of long work, shown only where a person is watching."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield ``items`` under a progress bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich import console, markup, progress

    yield from progress.track(
        items, markup.escape(description), total, console=console.Console(stderr=True)
    )


@contextmanager
def working(description: str) -> Iterator[None]:
    """Show a spinner on standard error, if that is a terminal, during work that has no count."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import console, markup

    with console.Console(stderr=True).status(markup.escape(description), spinner="line"):
        yield
