"""The viewing preset: a picture between two noise images, with gaze recorded."""

from eyespy.tasks.blocks import Practice, run_practice, run_test
from eyespy.tasks.stage import Stage
from eyespy.tasks.trial import TrialRun, TrialScript


def procedure(stage: Stage, trial: TrialScript = TrialRun.run) -> None:
    stage.introduce(stage.texts.viewing_introduction)
    stage.calibrate()
    run_practice(stage, trial, stage.texts.viewing_practice, Practice())
    run_test(stage, trial, stage.texts.viewing_test)
    stage.calibrate(closing=True)
