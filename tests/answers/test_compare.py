import numpy as np
import pandas as pd
import pytest
from scipy import stats

import eyespy
from eyespy.answers.compare import compare
from tests.answers.designs import NULLS, VARIED, latin_square, rare_errors

# Estimates and standard errors from lme4 2.0.6, on each table with the formula that compare gives:
# lmer, and glmer with nAGQ = 0. Six of the fits are singular.
LME4 = [
    ([775.2178, 30.77504], [20.15927, 14.08885]),
    ([795.7516, 34.70933], [29.15602, 24.49777]),
    ([773.3083, 46.42648, 8.47901], [23.62561, 23.72145, 23.62271]),
    ([807.617, 48.99261, -11.86244, -5.235237], [19.53917, 16.26449, 10.12657, 19.93795]),
    ([793.3335, 61.05277, 15.93441, -0.658068], [18.55664, 33.31156, 9.560335, 9.926275]),
    ([779.5925, 23.31598], [12.13312, 5.565053]),
    ([1.227795, 0.03837663], [0.1989571, 0.1868976]),
    ([0.9436626, 1.007431], [0.4434444, 0.3155131]),
    ([1.699065, 0.916988, -0.3728765, -0.4018495], [0.1937288, 0.1495442, 0.3169161, 0.2986297]),
    ([0.533885, 0.06410498], [0.1884739, 0.1849337]),
]


def effect(table, **options):
    return compare(table, "y", ["relation"], **options).iloc[1]


@pytest.mark.parametrize(("name", "lme4"), list(zip(VARIED, LME4, strict=True)))
def test_estimates_and_errors_agree_with_lme4(name, lme4):
    table, factors = VARIED[name]
    found = eyespy.compare(table, "y", factors).iloc[: len(lme4[0])]
    assert found["estimate"].tolist() == pytest.approx(lme4[0], rel=0.002)
    assert found["se"].tolist() == pytest.approx(lme4[1], rel=0.002)


def test_without_items_a_balanced_design_is_the_paired_t_test():
    table = latin_square(0, people=12, effect=40, slope_sd=90)
    means = table.groupby(["participant", "relation"])["y"].mean().unstack()
    paired, found = stats.ttest_rel(means["B"], means["A"]), effect(table, item=None)
    assert (found["df"], found["p"]) == (11, pytest.approx(paired.pvalue, rel=0.005))
    assert [found["low"], found["high"]] == pytest.approx(paired.confidence_interval(), rel=0.005)


@pytest.mark.parametrize("name", NULLS)
def test_a_null_with_varying_slopes_seldom_fires(name):
    # Intercepts alone fire in a quarter of these runs or more.
    assert sum(effect(NULLS[name](seed))["p"] <= 0.05 for seed in range(30)) <= 4


def test_a_level_without_errors_is_found_to_differ():
    found = effect(rare_errors(0, (42 / 720, 0)))
    assert found["test"] == "penalised likelihood ratio"
    assert found["p"] < 0.001 and 1 < found["low"] < found["estimate"] < found["high"] < 15


def test_a_level_without_errors_is_compared_alike_under_either_name():
    table = latin_square(0, levels=3, people=12, items=30)
    rates = table["relation"].map({"A": 0.1, "B": 0, "C": 0.01})
    table["y"] = np.random.default_rng(0).random(len(table)) >= rates
    renamed = table.replace({"relation": {"B": "C", "C": "B"}})
    one = effect(table, pairs={"relation": [("B", "C")]})
    other = effect(renamed, pairs={"relation": [("C", "B")]})
    assert one["test"] == "penalised likelihood ratio"
    assert one["p"] == pytest.approx(other["p"], rel=1e-3)
    assert one[["low", "high"]].tolist() == pytest.approx(other[["low", "high"]].tolist(), abs=0.01)


def test_any_two_levels_can_be_compared():
    table = latin_square(1, levels=3, effect=80)
    every = compare(table, "y", "relation").set_index("term")["estimate"]
    one = effect(table, pairs={"relation": [("B", "C")]})
    assert one["term"] == "relation B against C" and one["p_corrected"] == one["p"]
    assert one["estimate"] == pytest.approx(-every["relation C against B"])
    assert one["estimate"] == pytest.approx(
        every["relation B against A"] - every["relation C against A"]
    )


def test_a_main_effect_is_averaged_over_the_other_factor():
    table = latin_square(2).assign(soa=lambda t: np.where(t["stimulus"] < 30, "150", "50"))
    table["y"] += 100 * ((table["relation"] == "B") & (table["soa"] == "150"))
    cells = table.groupby(["relation", "soa"])["y"].mean()
    effects = cells["B"] - cells["A"]
    found = compare(table, "y", ["relation", "soa"]).set_index("term")["estimate"]
    assert found["relation B against A"] == pytest.approx(effects.mean())
    assert found["relation B against A by soa 150 against 50"] == pytest.approx(
        effects["150"] - effects["50"]
    )


def test_a_factor_that_repeats_another_is_named_and_not_tested():
    table = latin_square(3).assign(twin=pd.col("relation"))
    found = compare(table, "y", ["relation", "twin"])
    assert set(found["factor"].dropna()) == {"relation"}
    assert found["note"].iloc[0].startswith("twin, relation by twin cannot be tested")


def test_numeric_levels_keep_their_names_beside_a_missing_value():
    table = latin_square(6, effect=50)
    table["soa"] = table["relation"].map({"A": 0, "B": 150}).mask(table.index < 3)
    table.loc[table.index < 3, "relation"] = ""
    by_number = compare(table, "y", "soa", pairs={"soa": [(150, 0)]}).iloc[1]
    assert (by_number["term"], by_number["n"]) == ("soa 150 against 0", len(table) - 3)
    assert by_number["estimate"] == pytest.approx(effect(table)["estimate"])


def test_items_without_names_are_no_items():
    table = latin_square(7)
    assert effect(table.assign(stimulus=None))["se"] == effect(table, item=None)["se"]
    with pytest.raises(eyespy.EyespyError, match="pass item=None"):
        effect(table.drop(columns="stimulus"))


def test_a_pair_needs_two_levels():
    with pytest.raises(eyespy.EyespyError, match="twice"):
        effect(latin_square(8), pairs={"relation": [("A", "A")]})


def test_too_few_people_give_no_test():
    table = latin_square(4, people=3)
    assert compare(table.assign(relation=table["participant"]), "y", "relation")["p"].isna().all()
    assert compare(table[table["participant"] < 2], "y", "relation").empty


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("y", ["relaton"]), "Did you mean 'relation'"),
        (("group", ["relation"]), "must be finite numbers"),
        (("y", ["relation", "word"]), "a model may have 100"),
    ],
)
def test_a_request_that_cannot_be_met_is_explained(arguments, message):
    table = latin_square(5).assign(word=lambda t: "w" + t["stimulus"].astype(str))
    with pytest.raises(eyespy.EyespyError, match=message):
        compare(table, *arguments)


def test_a_quantitys_unit_does_not_change_its_test():
    table = latin_square(1, people=12, items=30)
    table["y"] = np.random.default_rng(0).logistic(size=len(table)) < 1.5 * (table["frequency"] - 3)
    per_million, per_word = (
        compare(table.assign(frequency=table["frequency"] * unit), "y", "frequency").iloc[1]
        for unit in (1, 1e-6)
    )
    assert per_word["estimate"] == pytest.approx(1e6 * per_million["estimate"], rel=1e-3)
    assert per_word["p"] == pytest.approx(per_million["p"], rel=1e-2) and per_word["p"] < 0.001


@pytest.mark.parametrize("mark", ".,")
def test_a_quantity_as_a_spreadsheet_writes_it_gets_one_slope(mark):
    table = latin_square(1, people=12, items=30)
    known = table["stimulus"] > 0
    typed = table["frequency"].astype("str").str.replace(".", mark).where(known, "NA")
    found = compare(table.assign(frequency=typed), "y", "frequency")
    pd.testing.assert_frame_equal(found, compare(table[known], "y", "frequency"))
