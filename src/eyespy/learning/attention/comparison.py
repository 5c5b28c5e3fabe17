"""Glimpse until confident (Salah, Alpaydin and Akarun, 2001), and compare the policies."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eyespy.learning.attention.glimpses import MOST_GLIMPSES, Greys, Policy, TopDown, follow
from eyespy.learning.attention.network import beliefs, train_network
from eyespy.learning.scanpaths import Floats, Ints
from eyespy.learning.validation import accuracy, gain


@dataclass(frozen=True)
class Looks:
    """One policy on the test digits: its glimpses' (top, left), and its beliefs after each."""

    corners: Greys
    beliefs: Floats

    def stop(self, confidence: float) -> tuple[Ints, Ints]:
        """Return each digit's answer, and the glimpses taken to reach ``confidence``."""
        sure = self.beliefs.max(axis=2) >= confidence
        sure[:, -1] = True
        last = sure.argmax(axis=1)
        return self.beliefs[np.arange(len(last)), last].argmax(axis=1), last + 1

    def answers_within(self, mean_glimpses: float) -> Ints:
        """Return the answers at the confidence that costs this many glimpses on average."""
        # Each glimpse after the first is taken if no belief before it was sure enough.
        best_so_far = np.maximum.accumulate(self.beliefs.max(axis=2), axis=1)[:, :-1]
        share = (mean_glimpses - 1) / (MOST_GLIMPSES - 1)
        return self.stop(float(np.quantile(best_so_far, share, method="higher")))[0]


def try_policies(
    train: tuple[Greys, Greys], test_images: Greys, top_down: TopDown | None, epochs: int, seed: int
) -> dict[Policy, Looks]:
    """Train the network and run each policy on the test digits; two of them need ``top_down``."""
    policies: list[Policy] = ["random", "saliency"]
    if top_down:
        policies += ["top-down", "product"]
    rng = np.random.default_rng(seed)
    seen = [follow(policy, train[0], top_down, rng).first_seen for policy in policies]
    network = train_network(*train, seen, epochs, seed)
    paths = {policy: follow(policy, test_images, top_down, rng) for policy in policies}
    return {
        policy: Looks(path.corners, beliefs(network, test_images, path.first_seen))
        for policy, path in paths.items()
    }


def by_glimpses(looks: Mapping[Policy, Looks], labels: Greys, irregular: Ints) -> pd.DataFrame:
    """Return each policy's accuracy after each fixed number of glimpses."""
    rows = []
    for policy, look in looks.items():
        hits = look.beliefs.argmax(axis=2) == labels[:, None]
        rows += [(policy, n, row.mean(), row[irregular].mean()) for n, row in enumerate(hits.T, 1)]
    return pd.DataFrame(rows, columns=["policy", "glimpses", "accuracy", "irregular_accuracy"])


def summary(
    looks: Mapping[Policy, Looks], labels: Greys, irregular: Ints, confidence: float
) -> pd.DataFrame:
    """Return each policy's result when it stops at ``confidence``.

    A gain is over random or saliency glimpses that are held to the same mean number. Intervals
    cover the sampling of test digits, not that of training runs or of viewers.
    """
    rows, digits = [], np.arange(len(labels))
    rivals: tuple[Policy, ...] = ("random", "saliency")
    for policy, look in looks.items():
        answers, glimpses = look.stop(confidence)
        hits = answers == labels
        found = accuracy(hits, digits)
        row = {
            "policy": policy,
            "accuracy": found.value,
            "low": found.low,
            "high": found.high,
            "mean_glimpses": glimpses.mean(),
            "irregular_accuracy": hits[irregular].mean(),
            "irregular_mean_glimpses": glimpses[irregular].mean(),
        }
        for rival in rivals[: list(looks).index(policy)]:
            lead = gain(hits, looks[rival].answers_within(glimpses.mean()) == labels, digits)
            name = f"gain_over_{rival}"
            row |= {name: lead.value, f"{name}_low": lead.low, f"{name}_high": lead.high}
        rows.append(row)
    return pd.DataFrame(rows)
