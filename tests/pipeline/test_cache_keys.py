"""When files are hashed again, what a key covers, and where a read-only study caches."""

import shutil
import time
from pathlib import Path

import eyespy
from eyespy.common import digests, files
from eyespy.exchange.export.command import export
from eyespy.pipeline import cache
from eyespy.pipeline.analyze import analyze
from eyespy.pipeline.heatmap.command import heatmaps


def test_an_unchanged_study_is_not_hashed_again(analysed, monkeypatch):
    for _ in range(2):
        time.sleep(0.05)
        analyze(analysed)
    hashed = []
    monkeypatch.setattr(digests, "digest", lambda path: hashed.append(path) or files.digest(path))
    (touched := analysed / "data/P01/verbal/trial-001.wav").touch()
    written = (analysed / "results/report.html").stat().st_mtime_ns
    analyze(analysed)
    assert hashed == [touched]
    assert (analysed / "results/report.html").stat().st_mtime_ns == written


def test_every_module_is_in_the_key_but_not_its_line_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(eyespy, "__file__", str(tmp_path / "__init__.py"))
    (tmp_path / "study").mkdir()
    found = []
    for source in (b"a = 1\n", b"a = 1\r\n", b"a = 2\n"):
        (tmp_path / "study/runs.py").write_bytes(source)
        found.append(cache.code_digest.__wrapped__())
    assert found[0] == found[1] != found[2]


def test_a_read_only_study_is_mapped_and_exported(analysed, tmp_path, monkeypatch):
    expected = heatmaps(analysed).table
    shutil.rmtree(analysed / "results/.cache/P01/manual")
    before = {path: path.stat().st_mtime_ns for path in (analysed / "results").rglob("*")}

    def refusing(method):  # permissions do not bind the root user, who runs the CI
        def refuse(path, *args, **options):
            if path.is_relative_to(analysed):
                raise OSError(30, "Read-only file system")
            return method(path, *args, **options)

        return refuse

    for name in ("mkdir", "touch", "write_bytes"):
        monkeypatch.setattr(Path, name, refusing(getattr(Path, name)))
    assert heatmaps(analysed, tmp_path / "maps", images=False).table.equals(expected)
    assert len(list(export(analysed, tmp_path / "grids", "textgrid").glob("P0?"))) == 4
    assert {path: path.stat().st_mtime_ns for path in (analysed / "results").rglob("*")} == before
