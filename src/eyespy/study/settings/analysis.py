"""The parts of study.toml that steer the analysis."""

from typing import Annotated, Literal

from pydantic import Field

from eyespy.study.settings.base import Angle, NotNegative, Positive, Section, Share


class Analysis(Section):
    factors: tuple[str, ...] = ()
    """The trial variables to compare, such as ["relation"]. With none, the conditions are."""
    pairs: tuple[tuple[str, str, str], ...] = ()
    """Comparisons as [factor, level, other level], such as [["relation", "related", "unrelated"]].
    A factor with none has every two levels compared; [[conditions]] are compared with the first."""
    anticipation_ms: NotNegative = 150
    """An answer that begins sooner than this after its window opens is too early to be timed."""
    eye: Literal["auto", "left", "right"] = "auto"
    """The eye that selections use. auto: the right, unless it is missing or validated poorly."""
    max_gaze_loss: Share = 0.5
    """A trial that lost more than this share of its samples is left out of the gaze results."""
    max_drift_deg: Positive = 5
    """Likewise a trial whose drift error was this large."""
    pool_designs: bool = False
    """Also analyse sessions that ran with other stimuli or timing than most. The report says so."""
    sigma_deg: Angle = 0.96
    """The standard deviation of a heat map's Gaussian."""
    cutoff: Share = 0.1075
    """A heat map is zero below this share of its peak."""
    before_answer_ms: Positive = 1000
    """Paired heat maps hold the fixations that began this long before an answer."""
    permutations: Annotated[int, Field(ge=99, le=100_000)] = 5000
    seed: Annotated[int, Field(ge=0)] = 0
    """For permutations and random splits."""


class Exclude(Section):
    participants: tuple[str, ...] = ()
    """Codes of people to leave out, for example ["P07"]."""
    stimuli: tuple[str, ...] = ()
    trials: tuple[Annotated[str, Field(pattern=r"^[^/]+/[^/]+/\d+$")], ...] = ()
    """Single trials as participant/task/trial, for example ["P03/verbal/17"]."""
