"""The verbal preset: a stimulus that is named aloud after each beep, with gaze recorded."""

from functools import partial

from eyespy.study.records import TrialEnd
from eyespy.tasks.blocks import Practice, run_practice, run_test
from eyespy.tasks.checks import check_microphone
from eyespy.tasks.stage import Stage
from eyespy.tasks.trial import TrialRun, TrialScript
from eyespy.tasks.tutorials import run_tutorials

_COMMENT_MS = {True: 1000, False: 2500}


def procedure(stage: Stage, trial: TrialScript = TrialRun.run) -> None:
    texts = stage.texts

    def comment(done: TrialEnd) -> None:
        quick = all(done.on_time)
        stage.notice(texts.on_time if quick else texts.too_slow, _COMMENT_MS[quick])

    stage.introduce(texts.verbal_introduction)
    stage.calibrate()
    check_microphone(stage)
    stage.once("tutorials", partial(run_tutorials, stage))
    rule = Practice(stage.settings.verbal.practice_tries, comment=comment)
    run_practice(stage, trial, texts.verbal_practice, rule)
    run_test(stage, trial, texts.verbal_test)
    stage.calibrate(closing=True)
