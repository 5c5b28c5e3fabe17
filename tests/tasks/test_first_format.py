"""A session that release 0.1.0 began."""

import zipfile
from pathlib import Path

import pytest

from eyespy.sessions.from_journal import read_journalled
from eyespy.study.session import JOURNAL
from tests.tasks.virtual import Lab, assert_whole


@pytest.mark.parametrize("task", ["verbal", "manual"])
def test_it_can_be_resumed(tmp_path, task):
    with zipfile.ZipFile(Path(__file__).parents[1] / "stored/0.1.0.zip") as archive:
        archive.extractall(tmp_path)
    lab = Lab(tmp_path / "study")
    before = read_journalled(folder := lab.session(task).folder)
    lines = (folder / JOURNAL).read_bytes().splitlines(keepends=True)
    last = max(at for at, line in enumerate(lines) if b'"entry": "trial"' in line)
    kept = lines[:last] + [line for line in lines[last:] if b'"entry": "fetched"' in line]
    (folder / JOURNAL).write_bytes(b"".join(kept))

    assert not lab.run(task, dummy=True, resume=True).faults

    assert_whole(lab.session(task))
    after = read_journalled(folder)
    assert len(lab.session(task).parts) == 2
    for name in ("areas", "prompts"):
        assert getattr(after, name).equals(getattr(before, name))
    assert after.events["name"].tolist() == before.events["name"].tolist()
    assert after.trials["recording"].count() == before.trials["recording"].count()
