"""The commands that analyse a study and hand its data on."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cyclopts import App

from eyespy.cli.options import Count
from eyespy.common.wording import how_many

if TYPE_CHECKING:
    from eyespy.pipeline.analyze import Results


def register(app: App) -> None:
    for command in (demo, analyze, export):
        app.command(command)


def demo(folder: Path = Path("demo-study"), /, *, participants: Count = 24) -> None:
    """Make a study, simulate its participants, analyse them and show the report.

    Parameters
    ----------
    folder
        Where the study goes.
    participants
        How many people to simulate.
    """
    import webbrowser

    from eyespy.lab.demo import demo, planted_and_recovered

    results = demo(folder, participants)
    if len(table := planted_and_recovered(results)):
        print(f"What was simulated, and what the analysis found:\n{table.to_string(index=False)}\n")
    _tell(results)
    if sys.stdin.isatty() and sys.stdout.isatty():
        webbrowser.open(results.report.resolve().as_uri())


def analyze(study: Path, /, *, jobs: Count | None = None, cluster: str | None = None) -> None:
    """Write a study's tables, figures and report, redoing only what changed.

    Parameters
    ----------
    study
        The study folder.
    jobs
        How many processes to use; by default, one for each core.
    cluster
        The address of a Dask scheduler whose workers see the study at the same path.
    """
    from eyespy.pipeline.analyze import analyze

    results = analyze(study, jobs=jobs or -1, cluster=cluster)
    _tell(results)


def export(
    study: Path, out: Path, /, *, format: Literal["bids", "dataviewer", "textgrid", "clips"]
) -> None:
    """Write a study's data for other tools.

    Parameters
    ----------
    study
        The study folder.
    out
        The folder to write to.
    format
        bids: gaze and events. dataviewer: fixation and area reports as Data Viewer names them.
        textgrid: answers for Praat. clips: one WAV an answer.
    """
    from eyespy.exchange.export.command import export

    print(f"Wrote {export(study, out, format)}")


def _tell(results: "Results") -> None:
    for warning in results.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    if results.n_doubtful:
        study = results.report.parents[1]
        what = "word" if "words" in results.names else "answer"
        waiting = how_many(results.n_doubtful, f"doubtful {what}")
        print(f'Provisional until you check {waiting}: eyespy review "{study}"')
    print(f"Report: {results.report}")
    if len(results.failed):
        sys.exit(1)
