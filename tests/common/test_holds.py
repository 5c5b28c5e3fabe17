import sys
import threading
from contextlib import nullcontext
from pathlib import Path

import pytest

from eyespy.common import holds
from eyespy.common.files import write_text


@pytest.mark.parametrize("call", ["replace", "open"])
@pytest.mark.parametrize(("refusals", "survives"), [(3, True), (99, False)])
def test_a_brief_hold_is_outlasted_and_a_lasting_one_is_raised(
    tmp_path, monkeypatch, call, refusals, survives
):
    real, waits_s = getattr(Path, call), []
    (tmp_path / "a").write_text("new")

    def held(*arguments):
        if len(waits_s) < refusals:
            raise PermissionError
        return real(*arguments)

    with monkeypatch.context() as patch, nullcontext() if survives else pytest.raises(OSError):
        patch.setattr(Path, call, held)
        patch.setattr(holds.time, "sleep", waits_s.append)
        holds.flush_to_disk(tmp_path / "a")
        holds.rename(tmp_path / "a", tmp_path / "b")
    assert (tmp_path / ("b" if survives else "a")).read_text() == "new"
    assert sum(waits_s) < 3


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows lets a reader hold a file")
def test_files_are_saved_while_another_reader_has_them_open(tmp_path):
    path = tmp_path / "trials.csv"
    path.write_text("old")
    threading.Timer(0.2, path.open().close).start()
    write_text(path, "new", sync=True)
    assert path.read_text() == "new"
