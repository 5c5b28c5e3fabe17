"""Run the benchmarks: ``python -m benchmarks [AREA ...] [--quick]``."""

import argparse
import importlib
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

AREAS = (
    *("stimuli", "orders", "devices", "live", "engine", "simulation"),
    *("recordings", "speech", "single_words", "words", "review", "explorer"),
    *("gaze", "areas", "learning", "models", "commands", "analysis", "scale"),
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(AREAS))
    parser.add_argument("--quick", action="store_true", help="small inputs only")
    arguments = parser.parse_args()
    if len(arguments.areas) != 1:
        print(f"{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores")
        # A process for each area keeps one area's imports and memory out of the next one's figures.
        command = [sys.executable, "-u", "-m", "benchmarks", *["--quick"] * arguments.quick]
        sys.exit(max(subprocess.call([*command, area]) for area in arguments.areas or AREAS))
    (area,) = arguments.areas
    print(f"\n## {area}", flush=True)
    with tempfile.TemporaryDirectory(prefix="eyespy-benchmark-") as work:
        for row in importlib.import_module(f"benchmarks.{area}").run(Path(work), arguments.quick):
            print(row, flush=True)


if __name__ == "__main__":
    main()
