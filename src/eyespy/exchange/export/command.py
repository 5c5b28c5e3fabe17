"""A study's data in the formats of other tools."""

from pathlib import Path
from typing import Literal, get_args

from eyespy.common.errors import InputError, spelling_hint
from eyespy.study.folder import Study

Format = Literal["bids", "dataviewer", "textgrid", "clips"]


def export(study: Path | str, out: Path | str, format: Format) -> Path:
    """Write the sessions that the analysis uses to ``out``, a new or empty folder, and return it.

    ``bids`` is gaze and events, ``dataviewer`` fixation and area reports, ``textgrid`` one Praat
    file a trial, and ``clips`` one WAV an answer with clips.csv. If some recordings are unreadable,
    the clips or TextGrids of the others are written, and then an `InputError` lists them.
    """
    if format not in get_args(Format):
        raise InputError(f"{format!r} is not a format. {spelling_hint(format, get_args(Format))}")
    if format == "bids":
        from eyespy.exchange.export.bids.dataset import export_bids

        return export_bids(Study.open(study), Path(out))
    if format == "dataviewer":
        from eyespy.exchange.export.dataviewer import export_dataviewer

        return export_dataviewer(Study.open(study), Path(out))
    from eyespy.exchange.export.speech import export_clips, export_textgrids

    return (export_clips if format == "clips" else export_textgrids)(Study.open(study), Path(out))
