"""One spoken word."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Word:
    """Times count from the first sample."""

    said: str
    """Empty for a sound that could not be written down."""
    onset_ms: float
    offset_ms: float
    status: str
    """``accepted``, ``doubtful``, or ``reviewed`` by a person."""
    onset_doubtful: bool = False
    gap_doubtful: bool = False
    """A word may have been missed between this one and the next."""

    @property
    def middle_ms(self) -> float:
        return (self.onset_ms + self.offset_ms) / 2
