"""Why something is left out of the results: a code for programs, and a sentence for people."""

from enum import Enum

from eyespy.study.settings.analysis import Analysis


class Reason(Enum):
    """The name is the code in left_out.csv, and the value is the sentence or its pattern."""

    OTHER_KIND = "a {kind} session beside {others} ones"
    RATED = "rated {grade}"
    LISTED = "listed under [exclude] in study.toml"
    OTHER_DESIGN = "ran with other {what} than most sessions"
    MISPLACED = "its record says that it belongs in {folder}"
    SECOND_FOLDER = "{what} as {folder}, which is used"
    UNREADABLE = "{fault}"

    PRACTICE = "practice trial"
    SKIPPED = "skipped by the operator"
    BY_EYE = "excluded in the explorer"
    STARTED_ANEW = "started anew before it ended"
    NEVER_RECORDED = "announced, but never recorded"
    NO_ONSET_MESSAGE = "no onset message"

    OTHER_SOUND = "the sound file is not the one that was recorded"
    NO_RECORDING = "no recording holds the trial"
    NO_EYE = "the eye was not recorded"
    GAZE_LOST = "over {share:.0%} of gaze lost"
    DRIFT = "drift of {limit_deg:g} degrees or more"
    VALIDATION = "validation error over {limit_deg:g} degrees"
    NO_VALIDATION = "not validated, which max_validation_deg requires"
    NO_PERIOD = "an event is missing, or the period is empty"
    NO_EVENT = "the event is missing"
    WINDOW_LOST = "more of the window lost than max_loss"

    OTHER_EYE = "the other eye"
    BEFORE_STIMULUS = "began before the stimulus"
    NO_POSITION = "no position"
    OFF_SCREEN = "off the screen"
    TOO_SHORT = "shorter than min_fixation_ms"
    TOO_LONG = "longer than max_fixation_ms"

    DOUBTFUL = "doubtful and not yet reviewed"
    INAUDIBLE = "the listener could not hear it"
    LATE = "late"
    NOT_RIGHT = "not a right answer"
    ANTICIPATION = "too early to be an answer to the prompt"
    DOUBTFUL_ONSET = "doubtful onset"
    NO_COUNTERPART = "no {task} trial of the same person and stimulus"

    MISREAD = "misread or left unread"
    NOT_FIXATED = "not fixated before it was spoken"

    NO_ONSET = "an answer without an onset"
    NO_BASELINE = "no usable pupil baseline"

    @property
    def code(self) -> str:
        return self.name.lower()

    def text(self, **details: object) -> str:
        return self.value.format(**details)


ROUTINE = frozenset({Reason.OTHER_KIND, Reason.RATED, Reason.LISTED})
"""A session that is left out for one of these needs no warning: people expect it."""


def sentences(analysis: Analysis) -> dict[Reason, str]:
    """Return how the rows of a study's tables word each reason that can apply to them."""
    return {reason: reason.value for reason in Reason} | {
        Reason.GAZE_LOST: Reason.GAZE_LOST.text(share=analysis.max_gaze_loss),
        Reason.DRIFT: Reason.DRIFT.text(limit_deg=analysis.max_drift_deg),
        Reason.VALIDATION: Reason.VALIDATION.text(limit_deg=analysis.max_validation_deg or 0),
    }
