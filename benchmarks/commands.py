"""The commands and their functions, beside release 0.1.0, on a small and a larger job.

Those that need devices or a browser, `demo`, `attend` and `stimuli match` are in other areas.
"""

import shutil
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.harness import Row, released_sources, time_command, time_with_function
from tests.gaze.oracle import scattered

SCREEN = "--screen 1024x768"
# Each works on what those before it made. {n} is the size of the job.
JOBS = (
    ("init_study", "init study"),
    ("build_stimuli", "stimuli build study"),
    ("init_study", "init viewing --template viewing --images pictures"),
    ("simulate_participants", "simulate study --participants {n} --jobs 1"),
    ("study_status", "status study"),
    ("rate_session", "rate study verbal --participant P01 --rating good"),
    ("transcribe", "speech study/data --out answers.csv"),
    ("import_files", "import study/data --out tables"),
    ("adopt", "adopt study/data adopted"),
    ("heatmaps", f"heatmap gaze.csv --out maps --by stimulus --no-images {SCREEN}"),
    ("heatmaps", f"heatmap gaze.csv --out maps --by participant {SCREEN}"),
    ("classify", f"classify gaze.csv --label side --out classes {SCREEN}"),
    ("predict", f"predict classes/model.safetensors gaze.csv --out sides.csv {SCREEN}"),
    ("analyze", "analyze study --jobs 1"),
    ("export", "export study bids --format bids"),
    ("export", "export study clips --format clips"),
    ("export", "export study viewer --format dataviewer"),
    ("export", "export study grids --format textgrid"),
    ("import_textgrids", "import-textgrids study grids"),
    ("withdraw_participant", "withdraw study --participant P01 --yes"),
)
NEW = ("adopt", "dataviewer", "import-textgrids")


def run(work: Path, quick: bool) -> Iterator[Row]:
    old = released_sources(work)
    costs = [time_command("--help", sources=sources).cpu_s for sources in (None, old)]
    yield Row("--help", costs[0], "CPU s", "0.1.0", costs[1])
    for n in (1,) if quick else (1, 5):
        yield from _jobs(work, n)


def _jobs(work: Path, n: int) -> Iterator[Row]:
    ours = _inputs(work / f"new-{n}", n)
    theirs = shutil.copytree(ours, work / f"old-{n}")
    for function, line in JOBS:
        words = line.format(n=n).split()
        new = _costs(function, words, ours, None)
        old = {} if {*words} & {*NEW} else _costs(function, words, theirs, released_sources(work))
        for unit, cost in new.items():
            yield Row(f"size {n}, {' '.join(words)}", cost, unit, "0.1.0", old.get(unit))


def _inputs(folder: Path, n: int) -> Path:
    """Write 10 pictures and the gaze of 4 people, n times over."""
    rng = np.random.default_rng(n)
    (folder / "pictures").mkdir(parents=True)
    for number in range(10 * n):
        blocks = Image.fromarray(rng.integers(256, size=(30, 40, 3), dtype=np.uint8))
        blocks.resize((1600, 1200)).save(folder / "pictures" / f"{number}.jpg")
    gaze = scattered(rng, 4 * 74 * n)
    side = gaze["trial"] % 2
    gaze.assign(side=side, x_px=gaze["x_px"] + 20 * side).to_csv(folder / "gaze.csv", index=False)
    return folder


def _costs(function: str, words: list[str], folder: Path, sources: Path | None) -> dict[str, float]:
    with chdir(folder):
        cost, function_s = time_with_function(function, *words, sources=sources)
    return {"CPU s": cost.cpu_s, "CPU s in the function": function_s, "MB": cost.peak_mb}
