import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyespy.common.errors import InputError
from eyespy.common.schemas import FLAG, INTEGER, NUMBER, TEXT, Column
from eyespy.common.table_files import read_table, write_table

SCHEMA = {
    "participant": TEXT,
    "x_px": Column("number", required=True, aliases=("x",)),
    "duration_ms": NUMBER,
    "trial": INTEGER,
    "late": FLAG,
}
CLEAN = "participant,x_px,duration_ms\n007,1.5,1200\nNA,-20.25,\nZoé,3,80\n"


def read(tmp_path, content, name="table.csv"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, SCHEMA)


def assert_is_clean(table):
    assert table["participant"].tolist() == ["007", "NA", "Zoé"]
    assert table["x_px"].tolist() == [1.5, -20.25, 3]
    assert table["duration_ms"].fillna(-1).tolist() == [1200, -1, 80]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace("-20.25,", "\u221220.25,n/a"),
        "Gaze, by hand; 2026\n\n" + CLEAN.replace("\nNA", "\n,,\n\nNA"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("participant,x_px,duration_ms", "Participant,X,Duration (ms)"),
        CLEAN.replace("Zoé", "participant,x_px,duration_ms\nZoé"),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN + "Total,-15.75,1280\n",
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("1200", "1 200 ms").replace("1.5", "+15E-1"),
        CLEAN.replace("\n007", "\n,px,ms\n007"),
    ],
)
def test_everyday_spellings_give_the_clean_table(tmp_path, content):
    assert_is_clean(read(tmp_path, content))


def test_a_workbook_with_a_title_and_a_notes_sheet(tmp_path):
    rows = [
        ["My data", "", ""],
        ["", "", ""],
        ["Participant", "x", "duration_ms"],
        ["007", 1.5, 1200],
    ]
    rows += [["NA", -20.25, ""], ["Zoé", 3, 80]]
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame([["notes"]]).to_excel(book, sheet_name="a", header=False, index=False)
        pd.DataFrame(rows).to_excel(book, sheet_name="b", header=False, index=False)
    assert_is_clean(read_table(tmp_path / "book.xlsx", SCHEMA))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "header"),
        ("a,b\n1,2\n", "header"),
        ("participant,y\nP1,2\n", "no column x_px"),
        ("x,x\n1,2\n", "two columns"),
        ("x\n1\nabc\n", "line 3: 'abc'"),
        ("x\n1\ninf\n", "line 3: 'inf'"),
        ("x;trial\n1,234;1\n250;2\n", "line 2: '1,234'.*thousands"),
        ("x;trial\n1,5;1\n2.5;2\n3,5;1\n", "line 3: '2.5'"),
        ("participant,x\nP1,1,5\n", "line 2.*more cells"),
        ("x,trial\n1,2.5\n", "line 2.*whole number"),
        ("x,late\n1,perhaps\n", "line 2.*true or false"),
        ('participant,x\n"P1,1\nP2,2\n', "quotation mark"),
        (b"PK\x03\x04 broken", "workbook"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "gzip"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"table.csv.*{cause}"):
        read(tmp_path, content)


def test_formulas_are_written_as_text_and_numbers_as_numbers(tmp_path):
    table = pd.DataFrame({"participant": ["=1+1", "@a", "-5"], "x_px": [-1.5, 2, None]})
    write_table(tmp_path / "out.csv", table)
    assert (tmp_path / "out.csv").read_text() == "participant,x_px\n'=1+1,-1.5\n'@a,2\n-5,\n"


words = st.text("ab07=+-@',;\"\né ", min_size=1, max_size=6).filter(lambda t: t == t.strip())


@given(st.lists(st.tuples(words, st.floats(-1e9, 1e9)), min_size=1, max_size=6))
def test_what_is_written_is_read_back(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("round") / "table.csv"
    write_table(path, pd.DataFrame(rows, columns=["participant", "x_px"]))
    assert list(read_table(path, SCHEMA).itertuples(index=False, name=None)) == rows


def test_a_table_joined_onto_an_empty_one_is_written_as_it_is(tmp_path):
    rows = pd.DataFrame({"participant": ["a", "b"], "task": ["c", "d"]})
    write_table(tmp_path / "out.csv", pd.concat([rows.iloc[:0], rows, rows.iloc[:0], rows]))
    assert (tmp_path / "out.csv").read_bytes() == b"participant,task\n" + b"a,c\nb,d\n" * 2


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("word\ncat\ntotal\n", "total"),
        ("word,zipf\ncat,4.8\ndog,5.2\nsum,4.1\n", "sum"),
        ("word,zipf\ncat,4.8\ndog,5.2\nsum,10\n", "dog"),
        ("word,zipf\ncat,4.8\ndog,5.2\nTotal,\n", "dog"),
    ],
)
def test_a_last_word_is_a_row_of_totals_only_if_it_looks_like_one(tmp_path, text, last):
    (tmp_path / "words.csv").write_text(text)
    assert (
        read_table(tmp_path / "words.csv", {"word": Column("text", True)})["word"].iloc[-1] == last
    )


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_accents_that_macos_stores_apart_are_joined(tmp_path, suffix):
    typed, path = pd.DataFrame({"word": ["cafe\u0301"]}), tmp_path / f"words{suffix}"
    (typed.to_csv if suffix == ".csv" else typed.to_excel)(path, index=False)
    assert read_table(path, {"word": Column("text")})["word"].tolist() == ["caf\u00e9"]
