"""The manual task with a deadline that adapts: each trial's timeline depends on the last answer.

    python experiments/manual.py STUDY --participant P01 [other options of `eyespy run`]

The results gain the column deadline_ms. docs/scripts.md explains each call.
"""

import sys

from eyespy.cli.app import main
from eyespy.tasks import manual
from eyespy.tasks.session import PROCEDURES
from eyespy.tasks.stage import Stage
from eyespy.tasks.trial import TrialRun


def hurried(trial: TrialRun) -> dict[str, object]:
    deadline_ms = trial.timeline.timeout_ms
    # From the journal, and not from a variable of ours, so that it is right after resuming.
    for done in trial.earlier:
        deadline_ms *= 0.9 if done.key_answer == done.label else 1.4
        deadline_ms = round(min(max(deadline_ms, 300), trial.timeline.timeout_ms))
    trial.run(trial.timeline.model_copy(update={"timeout_ms": deadline_ms}))
    return {"deadline_ms": deadline_ms}


def procedure(stage: Stage) -> None:
    manual.procedure(stage, hurried)


if __name__ == "__main__":
    PROCEDURES["manual"] = procedure
    main(["run", "--task", "manual", *sys.argv[1:]])
