"""The command that opens the explorer."""

from pathlib import Path

from cyclopts import App

from eyespy.cli.options import open_page


def register(app: App) -> None:
    app.command(explore)


def explore(study: Path, /, *, port: int = 0) -> None:
    """See and hear any trial, and draw any map, on a page that only this computer can open.

    Parameters
    ----------
    study
        The study folder.
    port
        The port to listen on; 0 takes a free one.
    """
    from eyespy.browser.explore import command

    command.explore(study, port=port, ready=open_page)
    print(f'Any decisions are saved. For new results: eyespy analyze "{study}"')
