import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyespy.common.errors import InputError
from eyespy.common.files import file_stem, is_safe_name, replacing
from eyespy.study import journal


def test_a_crash_at_any_byte_keeps_the_finished_entries(tmp_path):
    path, entries = tmp_path / "journal.jsonl", [{"n": 1, "text": "é\n\u2028"}, {"n": 2}]
    for entry in entries:
        journal.append(path, entry)
    whole = path.read_bytes()
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        kept = entries[: whole[:size].count(b"\n")]
        assert journal.read(path) == kept
        journal.append(path, {"n": 3})
        assert journal.read(path) == [*kept, {"n": 3}]


@pytest.mark.parametrize(
    ("line", "cause"), [("{broken", "line 1.*damaged"), ('{"format_version": 9}', "newer")]
)
def test_damage_and_newer_formats_are_refused(tmp_path, line, cause):
    (tmp_path / "journal.jsonl").write_text(line + "\n")
    with pytest.raises(InputError, match=cause):
        journal.read(tmp_path / "journal.jsonl")


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a.txt") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@given(st.text() | st.sampled_from(["..", "../a", "a/b", "C:x", "NUL", "con.txt", "a.", "a\n"]))
def test_any_text_gives_one_harmless_file_name(text):
    stem = file_stem(text)
    assert is_safe_name(stem)
    assert not set(stem) & set('/\\:*?"<>|\n')
    assert stem.lower() not in ("nul", "con.txt", "..", "a.")
