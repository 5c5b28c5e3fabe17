"""The viewing task with a probe that PsychoPy draws: how soon do the eyes go to it?

    python experiments/viewing.py STUDY --participant P01 [other options of `eyespy run`]

The results gain the area probe, the event PROBE_ON and the column probe_found_ms.
docs/scripts.md explains each call.
"""

import math
import sys

from eyespy.cli.app import main
from eyespy.tasks import viewing
from eyespy.tasks.session import PROCEDURES
from eyespy.tasks.stage import Stage
from eyespy.tasks.trial import TrialRun

RADIUS_PX, ASIDE_PX = 30, 250


def probed(trial: TrialRun) -> dict[str, object]:
    from psychopy import visual

    # Make stimuli before run(), so that no frame waits for them.
    aside_px = ASIDE_PX if trial.number % 2 else -ASIDE_PX
    ring = visual.Circle(trial.stage.window, RADIUS_PX, pos=(aside_px, 0), fillColor="red")
    # PsychoPy counts pixels from the centre, and eyespy from the top left.
    width_px, height_px = trial.stage.display.size_px
    x_px, y_px = width_px // 2 + aside_px, height_px // 2
    trial.area("probe", (x_px - RADIUS_PX, y_px - RADIUS_PX, 2 * RADIUS_PX, 2 * RADIUS_PX))
    times_ms: dict[str, float] = {}

    def draw() -> None:
        if trial.time_ms >= trial.timeline.timeout_ms / 2:
            ring.draw()
            times_ms.setdefault("drawn", trial.time_ms)

    def is_found() -> bool:
        if "drawn" in times_ms and "shown" not in times_ms:
            times_ms["shown"] = trial.flip_ms
            trial.mark("PROBE_ON", trial.flip_ms)
        gaze_px = trial.gaze_px
        if times_ms and gaze_px and math.dist(gaze_px, (x_px, y_px)) < 2 * RADIUS_PX:
            times_ms["found"] = trial.time_ms
        return "found" in times_ms

    trial.run(draw=draw, until=is_found)
    found_ms = round(times_ms["found"] - times_ms["shown"]) if "found" in times_ms else None
    return {"probe_found_ms": found_ms}


def procedure(stage: Stage) -> None:
    viewing.procedure(stage, probed)


if __name__ == "__main__":
    PROCEDURES["viewing"] = procedure
    main(["run", "--task", "viewing", *sys.argv[1:]])
