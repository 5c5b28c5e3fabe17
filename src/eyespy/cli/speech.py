"""The command for spoken answers."""

import sys
from pathlib import Path
from typing import Literal

from cyclopts import App

from eyespy.common.errors import InputError


def speech(
    *recordings: Path,
    out: Path,
    study: Path | None = None,
    model: str | None = None,
    listen: Literal["answer", "words"] | None = None,
    words: str = "",
    expect: Path | None = None,
    language: str | None = None,
) -> None:
    """Time and recognise the spoken answers in trial recordings.

    Parameters
    ----------
    recordings
        Sound files, one a trial, or folders of them. One folder counts as one session.
    out
        The CSV file to write, with one row for each recording and prompt.
    study
        The study whose timing and answer words apply. Default: the study.toml beside or above
        the recordings, or else the default protocol.
    model
        A Whisper model's name on huggingface.co, or a folder that holds one.
    listen
        Take one answer, or all the words, from each file, with no study, beep or set length.
    words
        The words to listen for, as in dog,sofa|couch. Without a list, anything is written down.
    expect
        A table with the columns file and expect. Its answers join the list, and score the files.
        With --listen words, it has the text of each file.
    language
        The code of the language spoken, such as de. Default: en.
    """
    from eyespy.common.outputs import output_file
    from eyespy.common.table_files import write_table
    from eyespy.speech.answers import MODEL_PROBLEM
    from eyespy.speech.folders import transcribe

    if out.is_dir() or out.suffix.lower() not in (".csv", ".txt", ""):
        raise InputError(f"{out}: --out names the CSV file to write, such as answers.csv.")
    with output_file(out, "speech", [*recordings, expect]) as draft:
        table = transcribe(
            recordings, study, model, listen=listen, words=words, expect=expect, language=language
        )
        write_table(draft, table)
    counts = table["status"].value_counts()
    summary = ", ".join(f"{counts.get(s, 0)} {s}" for s in ("accepted", "doubtful", "empty"))
    if "timed" in counts:
        summary += f", {counts['timed']} only timed"
    print(f"Wrote {out}: {summary}.")
    if "expect" in table and (unscored := table.loc[table["expect"].isna(), "file"].tolist()):
        print(
            f"{expect} has no answer for {len(unscored)} recordings, such as {unscored[0]}.",
            file=sys.stderr,
        )
    if table.attrs[MODEL_PROBLEM]:
        print(table.attrs[MODEL_PROBLEM], file=sys.stderr)
    files = table.drop_duplicates(["folder", "file"])
    faulty = files.dropna(subset="problem")
    for folder, file, problem in zip(
        faulty["folder"], faulty["file"], faulty["problem"], strict=True
    ):
        print(f"{Path(folder, file)}: {problem}.", file=sys.stderr)
    if len(faulty):
        raise InputError(
            f"{len(faulty)} of {len(files)} recordings have a problem; all that "
            f"could be heard is in {out}. Listen to them, or restore them from a backup."
            + (
                ""
                if listen
                else " If your trials have other timing than the default protocol, "
                "name their study with --study, or add --listen answer."
            )
        )


def register(app: App) -> None:
    """Add this module's commands."""
    app.command(speech)
