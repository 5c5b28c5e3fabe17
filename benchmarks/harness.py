"""What every benchmark shares: its row of results, and timing in this process or a new one."""

import compileall
import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

_TOP = Path(__file__).parents[1]
DATA = Path(os.environ.get("EYESPY_DATA", _TOP.parent / "shared" / "data"))
RELEASE = "4223cbb"  # the commit of release 0.1.0

# A process inherits its parent's peak memory, so a small one stands in between.
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
# Commands import their function late, so they find the stand-in that times it.
_FUNCTION_WATCH = """
import gc, os, pathlib, sys
import eyespy
from eyespy.cli.app import main
gc.set_threshold(100_000)
result, name, *arguments = sys.argv[1:]
function = getattr(eyespy, name)
def timed(*given, **named):
    before_s = sum(os.times()[:4])
    found = function(*given, **named)
    if workers := sys.modules.get("joblib.externals.loky"):  # their time counts once they end
        workers.get_reusable_executor(reuse=True).shutdown()
    pathlib.Path(result).write_text(str(sum(os.times()[:4]) - before_s))
    return found
setattr(sys.modules[function.__module__], function.__name__, timed)
main(arguments)
"""


@dataclass(frozen=True)
class Row:
    """One measurement, beside a peer's on the same work if there is one."""

    name: str
    ours: float
    unit: str
    peer_name: str = ""
    peer: float | None = None
    goal: str = ""

    def __str__(self) -> str:
        text = f"{self.name}: {self.ours:.4g} {self.unit}"
        if self.peer is not None:
            ratio = f", ratio {self.peer / self.ours:.3g}" if self.ours else ""
            text += f" | {self.peer_name} {self.peer:.4g}{ratio}"
        return f"{text} | goal {self.goal}" if self.goal else text


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float = float("nan")


def time_call(work: Callable[[], object], repeats: int = 1) -> Cost:
    """Return the best of ``repeats`` runs in this process."""
    costs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        costs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return Cost(min(wall for wall, _ in costs), min(cpu for _, cpu in costs))


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*map(astuple, costs), strict=True)))


def environment(sources: Path | None) -> dict[str, str]:
    """``sources``, from `released_sources`, takes the place of today's eyespy."""
    return os.environ | ({"PYTHONPATH": str(sources)} if sources else {})


def time_python(arguments: Sequence[object], sources: Path | None = None) -> Cost:
    """Run Python anew. CPU time includes its workers; peak memory is the largest process's."""
    command = [sys.executable, "-S", "-c", _STOPWATCH, sys.executable, *map(str, arguments)]
    printed = subprocess.check_output(command, env=environment(sources))
    wall_s, cpu_s, peak = map(float, printed.split())
    return Cost(wall_s, cpu_s, peak / (1e6 if sys.platform == "darwin" else 1e3))


def time_command(*arguments: object, sources: Path | None = None) -> Cost:
    """Time one ``eyespy`` command, start-up included."""
    return time_python(["-m", "eyespy", *arguments], sources)


def time_with_function(
    function: str, *arguments: object, sources: Path | None = None
) -> tuple[Cost, float]:
    """Time a command, and return also the CPU time inside the public function that it calls."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "seconds")
        cost = time_python(["-c", _FUNCTION_WATCH, result, function, *arguments], sources)
        return cost, float(result.read_text())


def released_sources(work: Path) -> Path:
    """Unpack release 0.1.0 from the git history into ``work``, once, and return its sources."""
    folder = work / "released"
    if not folder.exists():
        archive = ["git", "-C", str(_TOP), "archive", RELEASE, "src"]
        with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(archive))) as tar:
            tar.extractall(folder)
        # Both are compiled ahead, as an installed package is, so that no timed run pays for it.
        for sources in (folder, _TOP / "src"):
            compileall.compile_dir(sources, quiet=1)
    return folder / "src"
