"""Reading a TextGrid as Praat or the Montreal Forced Aligner saved it."""

from dataclasses import dataclass
from pathlib import Path

from praatio import textgrid
from praatio.utilities.errors import PraatioException

from eyespy.common.errors import InputError
from eyespy.exchange.textgrids.tiers import DOUBTFUL, ONSET_DOUBTFUL, WORDS, Interval, Tiers
from eyespy.study.word_decisions import MarkedWord

_SILENCES, _UNKNOWN = ("<eps>", "<sil>", "sil", "sp"), ("<unk>", "spn")  # as aligners write them


@dataclass(frozen=True)
class Grid:
    path: Path
    end_s: float
    tiers: Tiers
    """The labelled intervals of each interval tier."""


def read_grid(path: Path) -> Grid:
    """An aligner's "speaker - words" is taken for ``words`` if there is only one speaker."""
    try:
        grid = textgrid.openTextgrid(str(path), False, "silence")
    except (PraatioException, ValueError, IndexError, KeyError, AttributeError, TypeError):
        raise InputError(
            f"{path}: it cannot be read as a TextGrid. In Praat, use Save as text file."
        ) from None
    tiers = {
        tier.name.strip().lower(): [
            (start_s, stop_s, label.strip())
            for start_s, stop_s, label in tier.entries
            if label.strip() not in ("", *_SILENCES)
        ]
        for tier in grid.tiers
        if isinstance(tier, textgrid.IntervalTier)
    }
    speakers = [name for name in tiers if name.endswith(f" - {WORDS}")]
    if len(speakers) == 1 and WORDS not in tiers:
        tiers[WORDS] = tiers.pop(speakers[0])
    return Grid(path, grid.maxTimestamp, tiers)


def marked_word(interval: Interval) -> MarkedWord:
    start_s, stop_s, label = interval
    said = label.removeprefix(ONSET_DOUBTFUL).removesuffix(DOUBTFUL).strip()
    return MarkedWord(
        said="" if said in _UNKNOWN else said,
        onset_ms=round(1000 * start_s, 3),
        offset_ms=round(1000 * stop_s, 3),
        doubtful=label.endswith(DOUBTFUL) or said in ("", *_UNKNOWN),
        onset_doubtful=label.startswith(ONSET_DOUBTFUL),
    )
