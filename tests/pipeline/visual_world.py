"""Another program's recordings of a visual-world study whose gaze is known to the millisecond.

Each trial has 200 ms of gaze before its screen, and 2 s after. The word comes at ``word_ms``.
The eyes rest on the middle until 300 ms, then on the distractor, and from 400 ms after the word on
the target if the trial is related. The pupil grows by a tenth 500 ms after the word.
"""

import eyespy

PLACES = {"middle": (400, 300), "target": (100, 100), "distractor": (700, 500)}
RATE_HZ, STEP_MS = 250, 4


def trial_lines(number, related, lag_ms=0, error_px=0, blink=False):
    zero, word_ms = 10_000 * number + 100_000 * lag_ms, 500 + 100 * (number % 3)
    turn_ms = word_ms + 400 + lag_ms
    looks = [(-200, 300, "middle"), (300, turn_ms, "distractor")]
    looks += [(turn_ms, 2000, "target" if related else "middle")]
    lines = [f"MSG\t{zero - 210} TRIALID {number}", f"START\t{zero - 200}\tRIGHT\tSAMPLES\tEVENTS"]
    lines += [f"{kind}\tGAZE\tRIGHT\tRATE\t250.00\tTRACKING\tCR" for kind in ("EVENTS", "SAMPLES")]
    for start_ms, end_ms, name in looks:
        x, y = PLACES[name][0] + error_px, PLACES[name][1]
        for ms in range(start_ms, end_ms, STEP_MS):
            if ms == 0:
                lines.append(f"MSG\t{zero} SCREEN")
                lines += [
                    f"MSG\t{zero} !V IAREA {area}"
                    for area in (
                        "RECTANGLE 1 50 50 150 150 target",
                        "ELLIPSE 2 650 450 750 550 distractor",
                    )
                ]
            if ms == word_ms:
                lines.append(f"MSG\t{zero + ms} WORD apple")
            pupil = 1000 + min(max(ms - word_ms - 400, 0), 100)
            lost = blink and 1000 <= ms < 1600
            lines.append(
                f"{zero + ms}\t" + (".\t.\t0.0" if lost else f"{x}.0\t{y}.0\t{pupil}.0") + "\t..."
            )
        span = f"{zero + start_ms}\t{zero + end_ms - STEP_MS}\t{end_ms - start_ms}"
        lines.append(f"EFIX R {span}\t{x}.0\t{y}.0\t1000")
    variables = {"item": f"item{number}", "word_ms": word_ms}
    variables["relation"] = "related" if related else "unrelated"
    return [
        *lines,
        f"END\t{zero + 2000}\tSAMPLES\tEVENTS\tRES\t30.0\t30.0",
        *(f"MSG\t{zero + 2001} !V TRIAL_VAR {name} {value}" for name, value in variables.items()),
        f"MSG\t{zero + 2002} TRIAL_RESULT 0",
    ]


def adopted(folder, people, settings="", samples=True):
    """``people`` has each person's trials, as lines."""
    (folder / "source").mkdir(parents=True)
    for number, trials in enumerate(people, 1):
        lines = [f"** CONVERTED FROM p{number}.edf", f"MSG\t{number} DISPLAY_COORDS 0 0 799 599"]
        lines += [line for trial in trials for line in trial if samples or not line[0].isdigit()]
        (folder / f"source/p{number}.asc").write_text("\n".join([*lines, ""]))
    eyespy.adopt(folder / "source", folder / "study", stimulus="item", onset="SCREEN")
    return with_recipe(folder / "study", settings)


def with_recipe(study, settings):
    path = study / "study.toml"
    path.write_text(f"{path.read_text().partition('# recipe')[0]}# recipe\n{settings}")
    return study
