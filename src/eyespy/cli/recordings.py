"""The commands that read other labs' recordings."""

import sys
from pathlib import Path

from cyclopts import App

from eyespy.cli.options import screen_size
from eyespy.common.errors import InputError


def register(app: App) -> None:
    """Add this module's commands."""
    app.command(import_, name="import")
    app.command(adopt)


def adopt(
    source: Path,
    study: Path,
    /,
    *,
    participant: str | None = None,
    stimulus: str | None = None,
    onset: str | None = None,
    end: str | None = None,
    trial_start: str | None = None,
    trial_end: str | None = None,
    images: Path | None = None,
    areas: Path | None = None,
    expect: str | None = None,
    read_aloud: bool = False,
    language: str | None = None,
    audio_start: str | None = None,
    audio_file: str | None = None,
    screen: str | None = None,
) -> None:
    """Make a study of recordings from Experiment Builder, PsychoPy or OpenSesame.

    Run it again to add new recordings. The options are kept in study.toml.

    Parameters
    ----------
    source
        The folder with the recordings and their pictures, areas and WAVs. It is only read.
    study
        The study folder to make, or to add to.
    participant
        A regular expression with the groups participant and session, which is searched in each
        recording's path. By default the participant is the file's name.
    stimulus
        The trial variable that names the stimulus. By default the picture shown does.
    onset
        How the message begins that times count from. By default they count from the first
        screen, or else from the start of recording.
    end
        How the message begins that ends the time of interest. By default the trial's end does.
    trial_start
        How the messages that start a trial begin. By default TRIALID or start_trial.
    trial_end
        How the messages that end a trial begin. By default TRIAL_RESULT or stop_trial.
    images
        A folder of pictures, each named after its stimulus.
    areas
        A table of shapes as heatmap takes it, with a column text, in reading order.
    expect
        The trial variable that holds the right spoken answer.
    read_aloud
        The areas' texts were read aloud in order.
    language
        The language spoken, as a code such as de.
    audio_start
        How the message begins that marks a WAV's first sample. By default ARECSTART.
    audio_file
        The WAV's name where that message does not give it, such as `trial_{trial}.wav`.
    screen
        The screen in pixels, as `1920x1080`, for a recording that does not give it.
    """
    from eyespy.exchange.adopt import command

    adopted = command.adopt(
        source,
        study,
        participant=participant,
        stimulus=stimulus,
        onset=onset,
        end=end,
        trial_start=trial_start,
        trial_end=trial_end,
        images=images,
        areas=areas,
        expect=expect,
        read_aloud=read_aloud,
        language=language,
        audio_start=audio_start,
        audio_file=audio_file,
        screen_px=screen_size(screen),
    )
    print(adopted)
    if adopted.failed:
        raise InputError("\n".join(["not adopted:", *adopted.failed.values()]))


def import_(
    *files: Path,
    out: Path,
    detect: bool = False,
    trial_start: str | None = None,
    trial_end: str | None = None,
    extras: bool = False,
    screen: str | None = None,
    px_per_deg: float | None = None,
    participant: str | None = None,
) -> None:
    """Turn any lab's EDF and ASC files, or other trackers' fixation exports, into tables.

    Parameters
    ----------
    files
        Recordings, fixation reports or tables, or folders of recordings.
    out
        The folder for the tables. Those of an earlier import there are replaced.
    detect
        Find fixations in recordings that have only samples.
    trial_start
        How the messages that start a trial begin. By default TRIALID or start_trial; without any,
        each recording block is a trial.
    trial_end
        How the messages that end a trial begin. By default TRIAL_RESULT or stop_trial.
    extras
        Keep every stored field: HREF and raw positions, resolution, velocities, status, inputs.
    screen
        The screen in pixels, as `1920x1080`, for a file that does not give it.
    px_per_deg
        The pixels in one degree of visual angle, for a file that does not give them.
    participant
        A regular expression that finds the person in each file's path, or in a table's names, as
        `"P[0-9]+"` does in P01_run2.edf. By default each file is another person.
    """
    from eyespy.exchange.importing.command import import_files

    imported = import_files(
        files,
        out,
        detect=detect,
        trial_start=trial_start,
        trial_end=trial_end,
        extras=extras,
        px_per_deg=px_per_deg,
        participant=participant,
        screen_px=screen_size(screen),
    )
    if imported.tables:
        for row in imported.tables["recordings"].itertuples():
            samples = "" if row.format == "table" else f"{row.n_samples:,} samples, "
            print(
                f"{row.recording}: {samples}{row.n_fixations:,} fixations, {row.n_trials:,} trials"
            )
            for note in imported.notes.get(str(row.recording), ()):
                print(f"{row.recording}: warning: {note}", file=sys.stderr)
        people = imported.tables["fixations"]["participant"].nunique()
        if people > 1 and not participant:
            print(f"{people:,} participants. If some are one person's runs, give --participant.")
        print(f"The tables are in {out}")
    if imported.failed:
        raise InputError("\n".join(["not imported:", *imported.failed.values()]))
