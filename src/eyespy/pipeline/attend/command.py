"""``eyespy attend``: a digit classifier that glimpses where saliency or gaze leads it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.files import write_text
from eyespy.common.outputs import output_folder
from eyespy.common.table_files import write_table
from eyespy.learning.attention.comparison import Looks, by_glimpses, summary, try_policies
from eyespy.learning.attention.glimpses import Policy
from eyespy.learning.scanpaths import ScreenPx
from eyespy.pipeline.attend.gaze import learn_from_gaze
from eyespy.simulation.opinions import published_answers
from eyespy.stimuli.mnist.digits import read_set

VIEWINGS = ("manual", "unsmoothed", "smoothed")
_LEAST_DIGITS = 100


@dataclass(frozen=True)
class Attention:
    """One row a policy, a policy and number of glimpses, and an irregular digit; and the paths."""

    summary: pd.DataFrame
    by_glimpses: pd.DataFrame
    irregular: pd.DataFrame
    looks: dict[Policy, Looks]
    text: str


def attend(
    mnist: Path | str,
    out: Path | str | None = None,
    *,
    gaze: Path | str | None = None,
    screen_px: ScreenPx | None = None,
    where: Sequence[str] = (),
    confidence: float = 0.99,
    epochs: int = 10,
    train_digits: int = 60_000,
    seed: int = 0,
) -> Attention:
    """Train the attention classifier on MNIST's training set, and test each policy on its test set.

    The arguments are those of ``eyespy attend``. With ``out``, the results are written there.
    """
    if not 0 < confidence < 1 or epochs < 1 or train_digits < _LEAST_DIGITS or seed < 0:
        raise InputError(
            "--confidence must lie between 0 and 1, --epochs be at least 1, --train-digits at "
            f"least {_LEAST_DIGITS} and --seed at least 0."
        )
    if gaze is None and (where or screen_px):
        raise InputError("--where and --screen describe the gaze. Name it with --gaze.")
    train, (images, labels) = read_set(Path(mnist), "train"), read_set(Path(mnist), "test")
    lesson = None if gaze is None else learn_from_gaze(gaze, train, screen_px, where)
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)
    used = train[0][:train_digits], train[1][:train_digits]
    looks = try_policies(used, images, lesson.top_down if lesson else None, epochs, seed)
    irregular = _human_rates()
    rows = irregular["stimulus"].str.removeprefix("test-").to_numpy(int) - 1
    for policy, look in looks.items():
        answers, glimpses = look.stop(confidence)
        irregular[f"{policy}_answer"], irregular[f"{policy}_glimpses"] = (
            answers[rows],
            glimpses[rows],
        )
    table = summary(looks, labels, rows, confidence)
    people = {viewing: irregular[f"human_{viewing}"].mean() for viewing in VIEWINGS}
    banner = f"{lesson.banner} taught the top-down map" if lesson and lesson.banner else ""
    notes = lesson.notes if lesson else ["The top-down and product policies need --gaze."]
    text = "\n".join(filter(None, [banner, *_sentences(table, people, confidence), *notes]))
    result = Attention(table, by_glimpses(looks, labels, rows), irregular, looks, text)
    if out is not None:
        from eyespy.report.learning.glimpses import glimpse_figure, paths_figure
        from eyespy.report.style import save_figure

        with output_folder(out, "attend", [gaze]) as draft:
            write_table(draft / "summary.csv", table.assign(data=banner))
            write_table(draft / "accuracy_by_glimpses.csv", result.by_glimpses)
            write_table(draft / "irregular.csv", irregular)
            write_text(draft / "summary.txt", text + "\n")
            curves = glimpse_figure(result.by_glimpses, table, people, banner)
            save_figure(curves, draft / "accuracy_by_glimpses.png")
            hardest = rows[np.argsort(irregular["human_unsmoothed"].to_numpy(), kind="stable")[:5]]
            drawn = paths_figure(looks, images, labels, [*range(5), *hardest], confidence, banner)
            save_figure(drawn, draft / "glimpse_paths.png")
    return result


def _human_rates() -> pd.DataFrame:
    """Return the share of people who named each irregular digit rightly (Khoury, 2011)."""
    table = pd.DataFrame(published_answers().values())
    rates = {
        f"human_{viewing}": [
            float(dict(cell.split(":") for cell in said.split()).get(label, 0)) / 100
            for said, label in zip(table[viewing], table["label"], strict=True)
        ]
        for viewing in VIEWINGS
    }
    return table[["stimulus", "label"]].assign(**rates)


def _sentences(table: pd.DataFrame, people: dict[str, float], confidence: float) -> Iterator[str]:
    yield f"MNIST test set, glimpsing until {confidence:.4g} sure:"
    for row in table.to_dict("records"):
        yield (
            f"  {row['policy']}: {row['accuracy']:.2%} with {row['mean_glimpses']:.2f} glimpses; "
            f"irregular digits {row['irregular_accuracy']:.1%} with "
            f"{row['irregular_mean_glimpses']:.1f}"
        )
        for rival in ("random", "saliency"):
            name = f"gain_over_{rival}"
            if pd.notna(row.get(name)):
                lead, low, high = (100 * row[name + end] for end in ("", "_low", "_high"))
                span = f"{low:+.2f} to {high:+.2f}"
                yield f"    against as many {rival} glimpses: {lead:+.2f} points ({span})"
    yield (
        "Every policy but random steers by the whole digit at 7x7, so the places of its glimpses "
        "also tell the network something."
    )
    rates = ", ".join(f"{viewing} {rate:.1%}" for viewing, rate in people.items())
    yield f"People on the irregular digits (Khoury, 2011): {rates}."
