"""A code is taken wherever in data/ its sessions lie."""

import pytest

from eyespy.common.errors import InputError
from eyespy.lab.simulating import simulate_participants


def test_a_moved_session_is_never_overwritten(lab):
    simulate_participants(lab.root, 1, jobs=1)
    (lab.root / "data/lab2").mkdir()
    (lab.root / "data/P01").rename(lab.root / "data/lab2/P01")
    assert set(simulate_participants(lab.root, 1, jobs=1)["participant"]) == {"P02"}
    with pytest.raises(InputError, match="lab2"):
        lab.run("viewing", "P01")
