from collections import Counter
from itertools import groupby, pairwise, permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eyespy.common.errors import InputError
from eyespy.stimuli.own.orders import order_trials
from eyespy.study.settings.tasks import TaskTable
from eyespy.study.timeline import Timeline, Trial

EMPTY = Timeline(timeout_ms=1000)


def trials_of(rows):
    return [
        Trial(
            row=number,
            block=str(row.get("block", "test")),
            stimulus=str(row.get("item", number)),
            variables={name: str(value) for name, value in row.items()},
            timeline=EMPTY,
        )
        for number, row in enumerate(rows, 1)
    ]


def ordered(rows, list_index=0, seed=0, **table):
    rng = np.random.default_rng(seed)
    return [t.variables for t in order_trials(trials_of(rows), TaskTable(**table), list_index, rng)]


def keeps(rows, max_run=None, min_gap=None):
    for column, longest in (max_run or {}).items():
        runs = groupby(row[column] for row in rows)
        if any(value != "" and len(list(run)) > longest for value, run in runs):
            return False
    for column, least in (min_gap or {}).items():
        for at, row in enumerate(rows):
            if row[column] != "" and row[column] in [r[column] for r in rows[at + 1 : at + least]]:
                return False
    return True


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.sampled_from(["", *"wxy"])), min_size=2, max_size=6
    ),
    st.integers(1, 3),
    st.integers(1, 3),
)
def test_an_order_is_refused_only_if_trying_every_one_finds_none(pairs, run, gap):
    rows = [{"kind": kind, "name": name} for kind, name in pairs]
    limits = {"max_run": {"kind": run}, "min_gap": {"name": gap}}
    if any(keeps(order, **limits) for order in permutations(rows)):
        assert keeps(ordered(rows, **limits), **limits)
    else:
        with pytest.raises(InputError, match=r"(max_run|min_gap) = .*Loosen it"):
            ordered(rows, **limits)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(2, 4), st.integers(4, 8), st.integers(1, 3), st.integers(0, 999))
def test_squares_are_balanced_and_limits_hold(n_levels, per_level, repeats, seed):
    n_items = n_levels * per_level
    rows = [{"item": i, "level": level} for i in range(n_items) for level in range(n_levels)]
    rows += [{"item": f"filler{i}", "level": ""} for i in range(3)]
    rows += [{"item": 0, "level": 0, "block": "practice"}]
    limits = {"max_run": {"level": 2}, "min_gap": {"item": 4}}
    square = {"item": "item", "latin_square": "level", "repeats": repeats}
    pairs = Counter()
    for number in range(n_levels):
        practice, *tests = ordered(rows, number, seed, **square, **limits)
        assert practice["block"] == "practice" and keeps(tests, **limits)
        assert Counter(row["item"] for row in tests) == {str(r["item"]): repeats for r in rows}
        levels = Counter(row["level"] for row in tests if row["level"])
        assert set(levels.values()) == {per_level * repeats}
        assert {row["list"] for row in tests} == {str(number + 1)}
        pairs.update((row["item"], row["level"]) for row in tests if row["level"])
    assert len(pairs) == n_items * n_levels and set(pairs.values()) == {repeats}


TIGHT = {
    "strict turns": ([{"a": n % 2} for n in range(1000)], {"max_run": {"a": 1}}),
    "three to one": ([{"a": n % 4 > 0} for n in range(1000)], {"max_run": {"a": 3}}),
    "the widest gap": ([{"a": n % 50} for n in range(1000)], {"min_gap": {"a": 50}}),
    "stroop": (
        [{"a": n % 5, "b": n // 5 % 5, "c": n % 5 == n // 5 % 5} for n in range(1000)],
        {"max_run": {"a": 1, "b": 1, "c": 6}},
    ),
    "gap and turns": (
        [{"a": n % 100, "b": n // 100 % 2} for n in range(1000)],
        {"min_gap": {"a": 80}, "max_run": {"b": 1}},
    ),
    "two gaps": (
        [{"a": n % 25, "b": n // 25 % 8} for n in range(1000)],
        {"min_gap": {"a": 20, "b": 5}},
    ),
    "nested gaps": (
        [{"a": n % 100, "b": n % 10} for n in range(1000)],
        {"min_gap": {"a": 90, "b": 9}},
    ),
    "across blocks": (
        [{"a": n % 50, "b": n % 3, "block": n // 100} for n in range(1000)],
        {"min_gap": {"a": 40}, "max_run": {"b": 2}},
    ),
}


@pytest.mark.parametrize("design", TIGHT)
def test_tight_designs_of_a_thousand_trials(design):
    rows, limits = TIGHT[design]
    order = ordered(rows, **limits)
    assert len(order) == 1000 and keeps(order, **limits)


def test_every_allowed_order_is_about_as_likely():
    rows, limits = [{"a": value} for value in "xxxxyy"], {"max_run": {"a": 2}}
    allowed = {"".join(r["a"] for r in o) for o in permutations(rows) if keeps(o, **limits)}
    drawn = Counter("".join(r["a"] for r in ordered(rows, seed=n, **limits)) for n in range(600))
    assert set(drawn) == allowed
    assert 70 < min(drawn.values()) <= max(drawn.values()) < 130  # 6 orders; the SD is 9


def test_a_refusal_gives_the_nearest_limit_that_counting_allows():
    rows = [{"a": value} for value in "xxxxxxxyy"]
    with pytest.raises(InputError, match=r"max_run = \{ a = 2 \}.* 7 of 9 .*Loosen it to 3"):
        ordered(rows, max_run={"a": 2})
    with pytest.raises(InputError, match=r"min_gap = \{ a = 5 \}.*Loosen it to 4"):
        ordered([{"a": n % 4} for n in range(12)], min_gap={"a": 5})


def test_a_kind_of_item_is_spread_over_the_levels():
    rows = [{"item": i, "rare": i % 2, "level": level} for i in range(8) for level in "ab"]
    order = ordered(rows, item="item", latin_square="level")
    assert set(Counter((row["rare"], row["level"]) for row in order).values()) == {2}


@pytest.mark.parametrize(("n_blocks", "n_orders"), [(2, 2), (3, 6), (4, 4)])
def test_balanced_blocks_cross_the_lists_in_a_williams_square(n_blocks, n_orders):
    rows = [{"block": f"b{n}", "list": name} for n, name in product(range(n_blocks), "AB")]
    sessions = [ordered(rows, n, lists="list", block_order="balanced") for n in range(2 * n_orders)]
    for name in "AB":
        orders = [[row["block"] for row in s] for s in sessions if s[0]["list"] == name]
        follows = Counter(pair for order in orders for pair in pairwise(order))
        places = Counter(place for order in orders for place in enumerate(order))
        assert len(follows) == n_blocks * (n_blocks - 1) and len(places) == n_blocks**2
        assert {*follows.values(), *places.values()} == {n_orders // n_blocks}


def test_the_seed_decides_and_shuffle_false_keeps_the_list():
    rows = [{"n": n} for n in range(20)]
    assert ordered(rows, seed=1) == ordered(rows, seed=1) != ordered(rows, seed=2)
    kept = ordered(rows[:2], shuffle=False, repeats=2)
    assert [row["n"] + row["repetition"] for row in kept] == ["01", "11", "02", "12"]
