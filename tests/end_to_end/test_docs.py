"""The manual's commands and Python run, its links lead somewhere, and its reference is current."""

import contextlib
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from eyespy.cli.app import app, main
from eyespy.sessions import columns
from eyespy.sessions.variables import OUR_COLUMNS
from scripts import reference

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("hardware/*.md")])
TUTORIALS = ROOT / "docs/tutorials"
# Their examples use names that the surrounding text explains, or serve until Ctrl-C.
FRAGMENTS = ("learning.md", "simulation.md", "review.md")
# One serves until Ctrl-C, and the other trains for minutes. Their own tests run them.
ONLY_PARSED = ("review", "attend")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page, language, prefix):
    return commands_in("\n".join(blocks(page, language)), prefix)


def commands_in(text, prefix):
    lines = text.replace("\\\n", " ").splitlines()
    return [
        shlex.split(line.removeprefix("$ "), comments=True)
        for line in lines
        if line.startswith(prefix)
    ]


def write_fixation_table():
    rng = np.random.default_rng(0)
    person, picture, _ = np.indices((6, 2, 8)).reshape(3, -1)
    x_px, y_px = rng.normal(500 + 300 * picture, 60), rng.normal(500, 60, len(person))
    table = {"participant": person, "stimulus": picture, "x_px": x_px, "y_px": y_px}
    pd.DataFrame(table).to_csv("fixations.csv", index=False)


def write_recordings():
    Path("recordings").mkdir()
    for number, word in enumerate(["tree", "boat"], 1):
        clip = ROOT / f"src/eyespy/speech/voices/{word}_john.flac"
        soundfile.write(f"recordings/trial-{number}.wav", *soundfile.read(clip))


def steps(page):
    """Yield the commands of a page, and write each file that it asks for on the way."""
    step = r"(?:(Save this as|to the end of)\s+`([^`]+)`:\n\n)?^```(\w+)\n(.*?)^```"
    text = page.read_text(encoding="utf-8")
    for verb, path, language, block in re.findall(step, text, re.M | re.S):
        if path:
            before = "" if verb == "Save this as" else Path(path).read_text(encoding="utf-8")
            Path(path).write_text(before + block, encoding="utf-8")
        if language == "console":
            yield from commands_in(block, "$ ")


def keep_few_digits(path):
    if path.exists():
        table = pd.read_csv(path, dtype=str)
        few = table.groupby(["block", "tasks"], dropna=False).cumcount() < 2
        table[few | (table["stimulus"] == "test-4370")].to_csv(path, index=False)


def run(words, monkeypatch):
    """Run a command cheaply: with few digits, at most three people, and one process."""
    if words[1] == "simulate":
        count = words.index("--participants") + 1
        words[count] = str(min(int(words[count]), 3))
        keep_few_digits(Path(words[2], "stimuli/stimuli.csv"))
    words = words + ["--jobs", "1"] * (words[1] in ("simulate", "analyze"))
    words = [str(next(Path().glob(word))) if "*." in word else word for word in words]
    if words[0] == "python":
        monkeypatch.setattr(sys, "argv", words[1:])
        runpy.run_path(str(ROOT / words[1]), run_name="__main__")
    elif words[1] in ONLY_PARSED:
        app.parse_args(words[1:], exit_on_error=False)
    else:
        main(words[1:])


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "console") and page.parent != TUTORIALS],
    ids=lambda p: p.name,
)
def test_a_pages_commands_run(page, analysed, monkeypatch):
    monkeypatch.chdir(analysed.parent)
    session = commands(page, "console", "$ ")
    if ["eyespy", "init", "my-study"] not in [words[:3] for words in session]:
        shutil.move(analysed, "my-study")
    write_fixation_table()
    write_recordings()
    for words in steps(page):
        before = {path: path.stat().st_mtime_ns for path in Path().rglob("*")}
        run(words, monkeypatch)
        if "--out" in words and words[1] not in ONLY_PARSED:
            out = Path(words[words.index("--out") + 1])
            assert out.stat().st_mtime_ns != before.get(out), words


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.name not in FRAGMENTS],
    ids=lambda p: p.name,
)
def test_a_pages_python_runs(page, analysed):
    with contextlib.chdir(analysed.parent):
        shutil.move(analysed, "my-study")
        write_recordings()
        names = {}
        exec("\n".join(blocks(page, "python")), names)
    assert len(names) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_commands_that_need_a_lab_are_spelt_rightly_and_links_lead_somewhere(page):
    for words in commands(page, "sh", "eyespy "):
        assert callable(app.parse_args(words[1:], exit_on_error=False)[0])
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def follow(name, monkeypatch):
    for words in steps(TUTORIALS / name):
        run(words, monkeypatch)


def test_the_digit_tutorial_ends_with_a_report_and_maps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("digit-study.md", monkeypatch)
    assert Path("my-study/results/report.html").exists()
    assert pd.read_csv("maps/heatmaps.csv")["n_trials"].sum() == 3


def test_the_flanker_tutorials_find_the_simulated_effect_also_once_adopted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("spreadsheet.md", monkeypatch)
    follow("recordings.md", monkeypatch)
    for study in ("flanker", "old-study"):
        models = pd.read_csv(f"{study}/results/models.csv").set_index(["outcome", "level"])
        # The tutorial promises about 130 ms, which varies by a quarter between people.
        assert models["estimate"]["time_ms"]["incongruent"] == pytest.approx(130, abs=50)


@pytest.mark.parametrize(("name", "text"), reference.pages().items(), ids=reference.pages())
def test_the_reference_is_what_the_code_gives(name, text):
    written = (reference.FOLDER / name).read_text(encoding="utf-8")
    assert written == text, "Run: python -m scripts.reference"


def test_the_page_on_results_has_each_column_and_no_other(analysed_once):
    page = (reference.FOLDER / "results.md").read_text(encoding="utf-8")
    shared, *parts = re.split(r"^### (.+)\n", page, flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    declared = {
        "words.csv": [*columns.WORDS, *columns.SPANS],
        "areas.csv": [*columns.AREA_MEASURES],
    }
    for path in (analysed_once / "results").glob("*.csv"):
        declared.setdefault(path.name, []).extend(pd.read_csv(path, nrows=0))
    missing, unknown = set(), set()
    for name, heads in declared.items():
        heads = {re.sub(r"_\d(?=_|$)", "_N", head) for head in heads}
        section = sections.get(name, "")
        missing |= {(name, head) for head in heads if f"`{head}`" not in shared + section}
        explained = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|[^|]+", section, re.M)))
        unknown |= {(name, head) for head in set(explained) - heads - OUR_COLUMNS}
    assert (missing, unknown, declared.keys() - sections.keys()) == (set(), set(), set())
