"""Putting each fixation on a line of text, by a vote of methods."""

from typing import Literal

import numpy as np
import pandas as pd

from eyespy.gaze.interest.hits import Indices, Numbers, Placed, numbers
from eyespy.gaze.lines.layout import Layout, Text, find_text
from eyespy.gaze.lines.methods import cluster, nearest, slice_, warp
from eyespy.gaze.lines.tracking import track

LEAST_AGREEMENT = 0.7
"""A trial whose mean ``line_agreement`` is lower should be looked at."""
_TWO_AGREE = 0.85
"""Two methods that put this share of the fixations alike tell the same story."""


def vote(x: Numbers, y: Numbers, text: Text) -> tuple[Indices, Numbers]:
    """Return each fixation's line, and the share of the methods that chose it.

    slice holds unless cluster and warp agree against it, and ``track`` does not side with it.
    Those three take every line to be read. So where cluster and warp are at odds, ``track`` decides
    if it finds a line unread or has warp on its side, as after a last line of one word.
    """
    votes = np.array([method(x, y, text) for method in (slice_, cluster, warp, track)])
    outvoted = (votes[1] == votes[2]) & (votes[0] != votes[3])
    lines = np.where(outvoted, votes[1], votes[0])
    unread = np.bincount(votes[3], minlength=len(text.line_y)) < np.bincount(text.word_line) / 4
    with_warp = (votes == votes[2]).mean(axis=1) >= _TWO_AGREE
    if not with_warp[1] and (unread.any() or with_warp[3]):
        lines = votes[3]
    return lines, (votes == lines).mean(axis=0)


def assign_lines(
    fixations: pd.DataFrame,
    areas: pd.DataFrame,
    method: Literal["vote", "nearest", "off"] = "vote",
    *,
    is_read: bool = False,
) -> pd.DataFrame:
    """Return each fixation's ``line``, from 1, and ``line_y_px``, the height to measure it at.

    The tables are those that ``area_measures`` takes. The areas that come and go together are one
    screen, and ``find_text`` says whether that is a text. Both columns are missing for a fixation
    that is on no text or far from it. A text of one line, or any with ``off``, is measured as
    recorded: it has no ``line_y_px``. ``line_agreement`` is the share of votes for the line.
    A fixation with a ``mended_line`` goes on that line, whatever the method.
    """
    found = np.full((len(fixations), 3), np.nan)
    placed = Placed.of(fixations, areas)
    x_px, y_px = numbers(placed.gaze, "x_px"), numbers(placed.gaze, "y_px")
    middle_ms = numbers(placed.gaze, "trial_ms") + numbers(placed.gaze, "duration_ms", 0) / 2
    mended = numbers(fixations, "mended_line")[placed.gaze.index]
    words = placed.areas.assign(
        start_ms=numbers(placed.areas, "start_ms", -np.inf),
        end_ms=numbers(placed.areas, "end_ms", np.inf),
    )
    words = words[words.duplicated(["at", "start_ms", "end_ms"], keep=False)]
    for _, screen in words.groupby(["at", "start_ms", "end_ms"]):
        if (layout := text_among(screen, is_read)) is None:
            continue
        at, start_ms, end_ms = (screen[name].iloc[0] for name in ("at", "start_ms", "end_ms"))
        own = np.arange(*placed.gaze["at"].searchsorted([at, at + 1]))
        own = own[(start_ms <= middle_ms[own]) & (middle_ms[own] < end_ms)]
        near, x, y = layout.near(x_px[own], y_px[own])
        if len(near):
            found[placed.gaze.index[own[near]]] = _lines(x, y, layout, method)
        own = own[mended[own] <= len(layout.line_y_px)]
        found[placed.gaze.index[own], 0] = mended[own]
        found[placed.gaze.index[own], 1] = layout.line_y_px[mended[own].astype(int) - 1]
    table = pd.DataFrame(found, fixations.index, ["line", "line_y_px", "line_agreement"])
    return table.astype({"line": "Int64"})


def text_among(screen: pd.DataFrame, is_read: bool) -> Layout | None:
    """Where some areas have a text, the others are pictures or marks beside it."""
    if "text" in screen and screen["text"].notna().any():
        screen = screen[screen["text"].notna()]
    return find_text(screen, is_read=is_read)


def _lines(x: Numbers, y: Numbers, layout: Layout, method: str) -> Numbers:
    unknown, text = np.full(len(x), np.nan), layout.text
    if len(text.line_y) == 1 or method == "off":
        return np.column_stack([nearest(x, y, text) + 1, unknown, unknown])
    lines, agreement = vote(x, y, text) if method == "vote" else (nearest(x, y, text), unknown)
    return np.column_stack([lines + 1, layout.line_y_px[lines], agreement])
