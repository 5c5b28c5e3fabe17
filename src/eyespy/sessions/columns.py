"""The columns of the result tables that every study has.

Each table ends with ``session``, unless that stands at its head, and the trial's variables.
"""

from eyespy.common.schemas import FLAG, INTEGER, NUMBER, TEXT, Schema

SESSION = ["participant", "session", "task"]
TRIAL_HEAD = [*SESSION, "trial", "stimulus"]
"""How a table begins whose times count from the trial's onset."""
TRIAL_TAIL = ["block", "label", "stimulus_type", "condition", "excluded"]
"""What such a table says of the trial after its own columns."""

EVENT_NAMES = {"kind": "event_kind", "name": "event"}
"""In events.csv, the shape's plain words give way to the variables that people call so."""

# What every analysed row says of its trial. ``label`` is the right answer, and ``excluded`` is
# the reason that the row is left out of the results: missing where it is used.
OF_TRIAL: Schema = {
    "participant": TEXT,
    "task": TEXT,
    "block": TEXT,
    "trial": INTEGER,
    "stimulus": TEXT,
    "label": TEXT,
    "stimulus_type": TEXT,
    "condition": TEXT,
    "smoothed": FLAG,
    "excluded": TEXT,
}

# An answer that is empty or doubtful is missing here, and ``status_1`` or ``status_2`` says which.
SPOKEN: Schema = {
    "answer_1": TEXT,
    "answer_2": TEXT,
    "status_1": TEXT,
    "status_2": TEXT,
    "correct_1": FLAG,
    "correct_2": FLAG,
    "agree": FLAG,
}

# One row a prompt, or a keyed answer (prompt 1). ``status`` is accepted, doubtful, empty,
# reviewed, or timed for a voice whose word could not be had. ``answer`` is missing for an unlisted
# word, and where nothing was said, also after a review. ``correct`` is
# missing while the answer is doubtful, and false where it is empty.
ANSWERS: Schema = {
    **OF_TRIAL,
    "prompt": INTEGER,
    "answer": TEXT,
    "onset_ms": NUMBER,
    "offset_ms": NUMBER,
    "response_ms": NUMBER,  # from the window's opening; missing if late, empty or of doubtful onset
    "confidence": NUMBER,
    "status": TEXT,
    "late": FLAG,
    "onset_doubtful": FLAG,
    "correct": FLAG,
    "problem": TEXT,
    "answered_by": TEXT,  # voice, key, button or click
    "said": TEXT,  # the words heard, on the list or not
}

# One row for each spoken or omitted word of continuous speech. An omitted word has no times.
WORDS: Schema = {
    "trial": INTEGER,
    "prompt": INTEGER,
    "file": TEXT,
    "said": TEXT,
    "onset_ms": NUMBER,
    "offset_ms": NUMBER,
    "status": TEXT,
    "onset_doubtful": FLAG,
    "expected_index": INTEGER,
    "expected": TEXT,
    "match": TEXT,
    "area_id": INTEGER,
}

# The eye-voice spans that follow them in words.csv.
SPANS: Schema = {
    "onset_span_ms": NUMBER,
    "offset_span_ms": NUMBER,
    "span_areas": INTEGER,
    "span_letters": INTEGER,
}

# start_ms, end_ms and the audio times are on the tracker's clock; the answers' times count from
# the stimulus's onset, which is start_ms.
TRIALS: Schema = {
    **OF_TRIAL,
    **SPOKEN,
    "list_index": INTEGER,
    "recording": TEXT,
    "start_ms": NUMBER,
    "end_ms": NUMBER,
    "audio_start_ms": NUMBER,
    "audio_end_ms": NUMBER,
    "onset_1_ms": NUMBER,
    "offset_1_ms": NUMBER,
    "onset_2_ms": NUMBER,
    "offset_2_ms": NUMBER,
    "eye": TEXT,
    "n_fixations": INTEGER,
    "gaze_loss": NUMBER,
    "drift_deg": NUMBER,
    "gaze_excluded": TEXT,  # why the trial's gaze is left out; its answers may still count
    "shown_ms": NUMBER,
    "dropped_frames": INTEGER,
    "audio_overruns": INTEGER,
    "source": TEXT,
    "stimulus_box_px": NUMBER,
    "image": TEXT,
}

# Both eyes' fixations in every trial. ``excluded`` sums up the flags, ``cleaned`` and the block.
FIXATIONS: Schema = {
    **OF_TRIAL,
    **SPOKEN,
    "recording": TEXT,
    "eye": TEXT,
    "start_ms": NUMBER,
    "end_ms": NUMBER,
    "duration_ms": NUMBER,
    "trial_ms": NUMBER,
    "audio_ms": NUMBER,
    "x_px": NUMBER,
    "y_px": NUMBER,
    "pupil": NUMBER,
    "phase": TEXT,
    "lapse_ms": NUMBER,
    "other_eye": FLAG,
    "before_stimulus": FLAG,
    "off_screen": FLAG,
    "trial_excluded": TEXT,
    "area_id": INTEGER,
    "area": TEXT,
    "line": INTEGER,
    "cleaned": TEXT,
    "moved_x_px": NUMBER,  # a person's shift, which x_px and y_px do not include
    "moved_y_px": NUMBER,
}

# What areas.csv says of each trial, period and area. docs/areas.md defines them.
AREA_MEASURES: Schema = {
    "n_fixations": INTEGER,
    "dwell_ms": NUMBER,
    "n_runs": INTEGER,
    "first_entry_ms": NUMBER,
    "first_fixation_ms": NUMBER,
    "first_run_ms": NUMBER,
    "go_past_ms": NUMBER,
    "selective_go_past_ms": NUMBER,
    "progressive": FLAG,
    "skipped": FLAG,
    "regressions_in": INTEGER,
    "regressions_out": INTEGER,
    "landing_px": NUMBER,
    "launch_px": NUMBER,
    "spillover_ms": NUMBER,
    "gaze_duration_ms": NUMBER,
    "single_fixation_ms": NUMBER,
    "only_fixation_ms": NUMBER,
    "dwell_share": NUMBER,
    "first_exit_ms": NUMBER,
    "first_fixation_index": INTEGER,
    "first_run_fixations": INTEGER,
    "second_run_ms": NUMBER,
    "last_run_ms": NUMBER,
    "regressions_out_full": INTEGER,
}
