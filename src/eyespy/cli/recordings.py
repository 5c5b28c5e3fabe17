"""The command that reads other labs' recordings."""

import sys
from pathlib import Path

from cyclopts import App

from eyespy.common.errors import InputError


def register(app: App) -> None:
    """Add this module's commands."""
    app.command(import_, name="import")


def import_(
    *files: Path,
    out: Path,
    detect: bool = False,
    trial_start: str | None = None,
    trial_end: str | None = None,
    extras: bool = False,
) -> None:
    """Turn any lab's EDF and ASC files, or Data Viewer fixation reports, into tables.

    Parameters
    ----------
    files
        Recordings, fixation reports or tables, or folders of recordings.
    out
        The folder for the tables. Those of an earlier import there are replaced.
    detect
        Find fixations in recordings that have only samples.
    trial_start
        How the messages that start a trial begin. By default TRIALID or, without any, each
        recording block is a trial.
    trial_end
        How the messages that end a trial begin. By default TRIAL_RESULT.
    extras
        Keep every stored field: HREF and raw positions, resolution, velocities, status, inputs.
    """
    from eyespy.exchange.importing import import_files

    imported = import_files(
        files, out, detect=detect, trial_start=trial_start, trial_end=trial_end, extras=extras
    )
    if imported.tables:
        for row in imported.tables["recordings"].itertuples():
            samples = "" if row.format == "table" else f"{row.n_samples:,} samples, "
            print(
                f"{row.recording}: {samples}{row.n_fixations:,} fixations, {row.n_trials:,} trials"
            )
            for note in imported.notes.get(str(row.recording), ()):
                print(f"{row.recording}: warning: {note}", file=sys.stderr)
        print(f"The tables are in {out}")
    if imported.failed:
        raise InputError("\n".join(["not imported:", *imported.failed.values()]))
