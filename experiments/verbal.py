"""The verbal task with a slide of your own, and a question after each test trial.

    python experiments/verbal.py STUDY --participant P01 [other options of `eyespy run`]

The results gain the columns sureness and sureness_ms. docs/scripts.md explains each call.
"""

import sys

from eyespy.cli.app import main
from eyespy.tasks import verbal
from eyespy.tasks.session import PROCEDURES
from eyespy.tasks.stage import Stage
from eyespy.tasks.trial import TrialRun


def rated(trial: TrialRun) -> dict[str, object]:
    trial.run()
    if trial.block == "practice":
        return {}
    trial.mark("QUESTION")
    key, time_ms = trial.ask("How sure are you?\n\n1: a guess   2: fairly   3: certain", "123")
    return {"sureness": key, "sureness_ms": time_ms}


def procedure(stage: Stage) -> None:
    """Runs from the top after each resumption, and passes over whatever is done."""
    stage.once("welcome", lambda: stage.slide("After the practice, we also ask how sure you are."))
    verbal.procedure(stage, rated)


if __name__ == "__main__":
    PROCEDURES["verbal"] = procedure
    main(["run", "--task", "verbal", *sys.argv[1:]])
