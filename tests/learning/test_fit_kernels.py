import runpy
from pathlib import Path
from types import SimpleNamespace

from tests.learning.viewers import viewings

SCRIPT = Path(__file__).parents[2] / "scripts" / "fit_kernels.py"


def test_the_fit_makes_the_own_image_likelier():
    script = SimpleNamespace(**runpy.run_path(str(SCRIPT)))
    known = script.image_sets(viewings(pictures=7, spread_px=120), 3)
    assert [len(design.classes) for design in known] == [6]  # The seventh fills no set.

    def loss(sets, constants, weights):
        return script.surprise(*script.evidence(sets, constants), weights).mean()

    start = script.START, script.best_weights(*script.evidence(known, script.START))
    fitted = script.fit(known, steps=3)
    assert loss(known, *fitted) < loss(known, *start)
