"""Choose the digit template's stimuli, and store them in the package.

    python stimuli/choose_digits.py FOLDER_WITH_THE_FOUR_MNIST_FILES

The 54 irregular digits are those of Khoury (2011). The thesis does not list its other digits, so
they come from MNIST's training set by these rules:

- Each numeral's digits are ranked by their correlation with the mean of that numeral. Only those
  with a middling amount of ink (30th to 70th percentile) take part, or the boldest would always
  win. They must also be clean: one piece with the usual holes (MNIST's usual 2 has a loop), at each
  of three thresholds and also once enlarged.
- The best two of each numeral are the regular test digits. The next ones, taking the numerals in
  turn, are the 17 manual and the 6 verbal practice digits, and then the tutorial's easy 1.
- The tutorial's other digit is a clean 2 without a loop: the first, going from the most like the
  mean 7, that has between 8 and 12 sevens among its 20 nearest neighbours.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

from eyespy.common.table_files import write_table
from eyespy.stimuli.mnist.bitmaps import topology
from eyespy.stimuli.mnist.digits import EMBEDDED, Digit, read_set, save_digits
from eyespy.stimuli.mnist.enlarge import enlarge

# Numbers in the test set, counted from 1.
IRREGULAR = """
    248 583 675 948 1015 1040 1045 1113 1183 1233 1261 1394 1550 1622 1879 1901 1902 1983 2036 2131
    2136 2463 2598 2655 2714 2897 2928 2940 3024 3226 3423 3781 3809 3942 4177 4206 4370 4498 4741
    4762 4880 5655 6560 6626 6784 8095 8377 8409 9506 9531 9665 9680 9730 9793
"""
MANUAL_PRACTICE = [*range(10), *range(7)]
HOLES = [1, 0, 1, 0, 0, 0, 1, 0, 2, 1]
VERBAL_PRACTICE = [7, 8, 9, 0, 3, 6]


def standardised(images: np.ndarray) -> np.ndarray:
    """Return blurred images as rows whose dot products are correlations."""
    rows = ndimage.gaussian_filter(images.astype(np.float32), (0, 0.5, 0.5)).reshape(
        len(images), -1
    )
    rows -= rows.mean(axis=1, keepdims=True)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def choose(folder: Path) -> tuple[pd.DataFrame, dict[str, Digit]]:
    """Return the rows of stimuli.csv and their images."""
    sets = {name: read_set(folder, name) for name in ("test", "train")}
    images, labels = sets["train"]
    vectors, ink = standardised(images), images.sum(axis=(1, 2))

    means = [vectors[labels == numeral].mean(axis=0) for numeral in range(10)]

    def is_clean(index: int, like: int) -> bool:
        image, expected = images[index], (1, HOLES[like])
        cuts = (topology(image > level) == expected for level in (63, 127, 191))
        return all(cuts) and topology(enlarge(image)) == expected

    def ranked(numeral: int, like: int, percentiles: tuple[int, int]) -> Iterator[int]:
        members = labels == numeral
        low, high = np.percentile(ink[members], percentiles)
        pool = np.flatnonzero(members & (ink >= low) & (ink <= high))
        order = pool[np.argsort(-vectors[pool] @ means[like], kind="stable")]
        return (index for index in order if is_clean(index, like))

    def sevens_near(index: int) -> int:
        return np.sum(labels[np.argsort(vectors @ vectors[index])[-21:-1]] == 7)

    typical = [ranked(numeral, numeral, (30, 70)) for numeral in range(10)]
    rows, chosen = [], {}

    def add(part: str, index: int, kind: str, block: str, tasks: str, said: str = "") -> None:
        name, digit = f"{part}-{index + 1}", Digit(*(array[index] for array in sets[part]))
        rows.append((name, str(digit.label), kind, block, tasks, said))
        chosen[name] = digit

    for number in IRREGULAR.split():
        add("test", int(number) - 1, "irregular", "test", "")
    for numeral in sorted([*range(10)] * 2):
        add("train", next(typical[numeral]), "regular", "test", "")
    for task, numerals in (("manual", MANUAL_PRACTICE), ("verbal", VERBAL_PRACTICE)):
        for numeral in numerals:
            add("train", next(typical[numeral]), "easy", "practice", task)
    add("train", next(typical[1]), "easy", "tutorial", "verbal", "1 1")
    two = next(index for index in ranked(2, 7, (0, 100)) if 8 <= sevens_near(index) <= 12)
    add("train", two, "irregular", "tutorial", "verbal", "2 7")
    columns = ["stimulus", "label", "type", "block", "tasks", "sample_answers"]
    return pd.DataFrame(rows, columns=columns), chosen


if __name__ == "__main__":
    table, digits = choose(Path(sys.argv[1]))
    write_table(EMBEDDED.with_suffix(".csv"), table)
    save_digits(EMBEDDED, digits)
