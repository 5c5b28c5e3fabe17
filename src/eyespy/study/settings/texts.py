"""The part of study.toml that holds every text of the experiment's window."""

from eyespy.study.settings.base import Section

Slides = tuple[str, ...]


class OperatorTexts(Section):
    paused: str = "Paused. Please call the experimenter."
    paused_keys: str = "Space: try again     Q: end the session, to resume later"
    quit: str = "End the session? Every finished trial is saved."
    quit_keys: str = "Y: end it, to resume later     N: go on"
    unvalidated: str = "The tracker reports no validation, so its accuracy is unknown."
    unvalidated_keys: str = "Y: go on without one     N: back to the set-up"
    no_triggers_keys: str = "Y: go on without triggers     N: try the port again"
    setup: str = "Eye tracker set-up: calibrate, then validate"
    last_setup: str = "Eye tracker check: validate once more"
    setup_keys: str = (
        "Enter: camera image\nC: calibrate\nV: validate\nSpace: accept a target\n"
        "Backspace: repeat the last target\n"
        "O or Esc: go on with the session\n{quit}: quit"
    )
    camera_keys: str = (
        "Left, Right: view     Up, Down: pupil threshold     + -: corneal threshold\n"
        "A: automatic thresholds     C: calibrate     Enter: close"
    )
    calibrated: str = "Finished."
    calibration_failed: str = "That failed."
    calibrated_keys: str = "Enter: accept     C: calibrate     V: validate     Esc: back"
    drift_failed: str = "Look at the dot and try again. Esc: calibrate"
    host_alert: str = "The Host PC says: {alert}"


class Texts(Section):
    go_on: str = "Press the button, or Space, to go on."
    """The foot of every slide. The button is on the Host PC's box."""
    go_on_keyboard: str = "Press Space to go on."
    """The same in the manual task, which has no button box."""
    verbal_introduction: Slides = (
        "Welcome. We study how people read handwriting. This part takes about 25 minutes. "
        "You will name handwritten digits aloud, while a camera follows your eyes.",
        "You need only the button and the microphone. Tell the experimenter if anything is "
        "uncomfortable. You may stop at any time, without giving a reason.",
        "Each digit comes with two beeps. Name the digit after each beep. Every digit is upright.",
        "Answer the first beep quickly, on instinct. It is fine to change your mind at the second.",
    )
    """One text a slide."""
    calibration: str = (
        "Next we set up the eye tracker. Keep your head still, "
        "and look at the centre of each dot until it moves."
    )
    microphone_test: str = 'To test the microphone, please say "Continue".'
    microphone_retry: str = 'We could not hear you. Please say "Continue" again, a little louder.'
    drift_tutorial: str = (
        "Every trial begins with a dot. Look at its centre, then press the button. "
        "You may rest whenever the dot is there. Try it on the next screen."
    )
    sample: str = "Watch and listen to a sample trial. A recorded voice answers for you."
    sample_of_change: str = (
        "Some are harder to name. In the next sample the voice changes its mind."
    )
    sample_again: str = "Here is the same sample once more. Notice how soon the voice answers."
    verbal_practice: str = "Now some practice. Say your answer aloud after each beep."
    on_time: str = "Well done, that was quick."
    too_slow: str = "Please give a clear, quick answer after each beep."
    verbal_test: str = "The practice is over. Go on in the same way; there will be no comments."
    rest: str = "Take a short rest. You have done {done} of {total}."
    """{done} and {total} become the numbers of test trials."""
    resumed: str = "We will go on from where we stopped."
    last_validation: str = "That was the last trial. Please keep still for one more set of dots."
    manual_introduction: Slides = (
        "In this part you type what you see. It takes about 5 minutes.",
        "Look at the cross. When a small digit appears, press its key. Give your one best answer.",
    )
    key_check: str = "To test the keyboard, please press {key}."
    """{key} becomes the name of the key."""
    key_check_retry: str = "That key sent {key}. Try again, or switch Num Lock, or use the top row."
    manual_practice: str = "First some practice. A trial that goes wrong comes back later."
    manual_test: str = "The practice is over. Go on in the same way."
    viewing_introduction: Slides = (
        "Welcome. You will see some pictures, while a camera follows your eyes. "
        "Look at each picture as you like.",
        "Tell the experimenter if anything is uncomfortable. "
        "You may stop at any time, without giving a reason.",
    )
    viewing_practice: str = "First some practice."
    viewing_test: str = "The pictures begin now."
    practice: str = "First some practice."
    """This and the next two serve every [task.NAME]."""
    test: str = "The practice is over. Go on in the same way."
    next_block: str = "That part is done. The next one begins when you are ready."
    closing: str = "This part is over. Thank you!"
    operator: OperatorTexts = OperatorTexts()
    """What the window tells the experimenter."""
