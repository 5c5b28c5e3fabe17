import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyespy.common.errors import InputError
from eyespy.gaze.criteria import parse_cell
from eyespy.gaze.selection import Selection, Selector, select

ROWS = pd.DataFrame(
    {
        "participant": ["007", "NA", "P10", "P2", "P2"],
        "phase": ["bV1", "V1", "bV2", "V2+", "bV1"],
        "lapse_ms": [-1000, 20.5, -300, 900, np.nan],
        "answer_1": pd.array(["4", "4", "9", "9", None], "str"),
        "answer_2": ["9", "9", "4", "7", "4"],
        "correct_1": pd.array([True, True, False, False, None], "boolean"),
        "order": ["1", "2", "10", "3", "4"],
        "group": ["R&D", "a<b", "caf\u00e9", "x", "x"],
    }
)


@pytest.mark.parametrize(
    ("test", "rows"),
    [
        ("phase=bV1", [0, 4]),
        (" Phase == BV1 | v2+ ", [0, 3, 4]),
        ("phase='V1'", [1]),
        ("phase!=bV1", [1, 2, 3]),
        ("lapse_ms>-1000", [1, 2, 3]),
        ("lapse ≥ \u22121 000 ms", [0, 1, 2, 3]),
        ("-1000<lapse_ms<=20,5", [1, 2]),
        ("lapse_ms>-1000 & lapse_ms<0", [2]),
        ("phase=bV1 and answer_1=4", [0]),
        ("lapse_ms=20.5|900", [1, 3]),
        ("lapse_ms=NA", [4]),
        ("answer_1=4.0", [0, 1]),
        ("answer_1=4|5", [0, 1]),
        ("answer_1=()", [4]),
        ("answer_1!=4", [2, 3]),
        ("answer_1!=()", [0, 1, 2, 3]),
        ("Correct 1=YES", [0, 1]),
        ("correct_1=0", [2, 3]),
        ("participant=NA", [1]),
        ("participant=007", [0]),
        ("participant=7", [0]),
        ("order<=3", [0, 1, 3]),
        ("group=R&D", [0]),
        ("group=a<b", [1]),
        ("group=CAFE\u0301", [2]),
        ("answer=4", [0, 1, 2]),
        ("pair=9+4", [0, 1, 2]),
    ],
)
def test_tests_as_people_type_them(test, rows):
    assert select(ROWS, test).index.tolist() == rows


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("phaes=bV1", "Did you mean 'phase'"),
        ("phase=bV1|bW2", "Did you mean 'bV2'"),
        ("participant!=P100", "Did you mean 'P10'"),
        ("lapse_ms", "quotation marks"),
        ("phase=", "An empty cell is written"),
        ("lapse_ms>soon", "needs a number"),
        ("lapse_ms>-1,000", "needs a number"),
        ("lapse_ms>-1.000", "needs a number"),
        ("lapse_ms>2*500", "needs a number"),
        ("phase>3", "holds text"),
        ("correct_1=maybe", "true or false"),
    ],
)
def test_slips_are_named(test, message):
    with pytest.raises(InputError, match=message):
        select(ROWS, test)


def test_a_cell_that_holds_a_bar_is_selected_as_it_is_spelt():
    table = pd.DataFrame({"label": ["boat|ship", "boat", "ship", "tree"]})
    assert select(table, "label=boat|ship").index.tolist() == [0]
    assert select(table, "label=ship|tree").index.tolist() == [2, 3]


def test_a_loose_spelling_never_picks_between_two_values():
    rows = pd.DataFrame({"participant": ["07", "007", "7b"]})
    assert select(rows, "participant=007").index.tolist() == [1]
    with pytest.raises(InputError, match="could be '07' or '007'"):
        select(rows, "participant=7")


@pytest.mark.parametrize(
    "cell", [">-1000 & <0", ">-1000; <0", "-1000<lapse_ms<0", "lapse_ms>-1000 and lapse_ms<0"]
)
def test_a_batch_cell_holds_a_range(cell):
    assert Selector(ROWS).rows(parse_cell(cell, "lapse_ms")).tolist() == [2]


def test_groups_come_in_natural_order_and_lose_no_row():
    parts = Selector(ROWS).split(Selection((), np.arange(5)), ["participant", "answer_1"])
    assert [(*part.group.values(), *part.rows) for part in parts] == [
        ("007", "4", 0),
        ("NA", "4", 1),
        ("P2", "9", 3),
        ("P2", "()", 4),
        ("P10", "9", 2),
    ]


@given(st.sampled_from([*ROWS, ""]), st.text("=<>!|&;().,-+' 49eV", max_size=8))
def test_any_text_selects_rows_or_gets_a_message(column, rest):
    try:
        assert set(select(ROWS, column + rest).index) <= set(ROWS.index)
    except InputError as fault:
        assert str(fault).endswith((".", "?"))
