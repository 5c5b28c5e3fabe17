"""Published ways to put one reading's fixations on lines, with their published limits.

cluster and warp are from Carr et al. (2022, doi:10.3758/s13428-021-01554-0), and slice is Glandorf
and Schroeder's. Each takes the fixations in time order and returns each one's line, from 0.
Distances are in line spacings. They undo any amount of drift, but take every line to be read.
"""

import numpy as np

from eyespy.gaze.interest.hits import Indices, Numbers
from eyespy.gaze.lines.layout import Text

_RUN_STEP_X, _SAME_LINE, _NEXT_LINE = 3, 0.5, 90 / 64
_HEIGHTS_IN_A_LINE = 32


def nearest(x: Numbers, y: Numbers, text: Text) -> Indices:
    """No correction: the line whose middle is closest."""
    return np.asarray(np.abs(y[:, None] - text.line_y).argmin(axis=1))


def cluster(x: Numbers, y: Numbers, text: Text) -> Indices:
    """Group the heights by k-means, one group a line. In one dimension the best can be found."""
    rounded = (y * _HEIGHTS_IN_A_LINE).round()
    heights, place, counts = np.unique(rounded, return_inverse=True, return_counts=True)
    totals = (np.append(0, (counts * heights**power).cumsum()) for power in range(3))
    n, sums, squares = (total - total[:, None] for total in totals)
    scatter = np.where(n > 0, squares - sums**2 / n.clip(1), np.inf)  # from one height to another
    least, cuts = scatter[0], []
    for _ in text.line_y[1:]:
        options = least[:, None] + scatter
        least = options.min(axis=0)
        cuts.append(options.argmin(axis=0))
    lines, stop = np.zeros(len(heights), np.intp), len(heights)
    for cut in reversed(cuts):
        stop = cut[stop]
        lines[stop:] += 1
    return np.asarray(lines[place])


def warp(x: Numbers, y: Numbers, text: Text) -> Indices:
    """Match the fixations to the words, from the first to the last, by dynamic time warping."""
    distances = np.hypot(x[:, None] - text.word_x, y[:, None] - text.line_y[text.word_line])
    costs = np.full(np.add(distances.shape, 1), np.inf)
    costs[0, 0] = 0
    for n, (own, along) in enumerate(zip(distances, distances.cumsum(axis=1), strict=True)):
        entering = np.minimum(costs[n, 1:], costs[n, :-1]) + own
        costs[n + 1, 1:] = np.minimum.accumulate(entering - along) + along
    matched, (n, word) = np.zeros((len(x), len(text.line_y))), distances.shape
    while n:
        matched[n - 1, text.word_line[word - 1]] += 1
        n, word = min((n - 1, word - 1), (n - 1, word), (n, word - 1), key=costs.__getitem__)
    return np.asarray(matched.argmax(axis=1))


def slice_(x: Numbers, y: Numbers, text: Text) -> Indices:
    """Start from the widest run of near fixations, and grow lines from it upward and downward."""
    opens = np.append(True, (abs(np.diff(x)) > _RUN_STEP_X) | (abs(np.diff(y)) > _SAME_LINE))
    run, starts = opens.cumsum() - 1, np.flatnonzero(opens)
    rows = np.full(len(starts), np.nan)
    rows[(x[np.append(starts[1:], len(x)) - 1] - x[starts]).argmax()] = 0
    # The points of each line so far. One that no run has joined has a point where it should be.
    points = {0: (x[rows[run] == 0], y[rows[run] == 0])}

    def below(row: int) -> Numbers:
        """Return how far each run lies below the points of a line that are nearest across."""
        line_x, line_y = points[row]
        gaps = y - line_y[abs(x[:, None] - line_x).argmin(axis=1)]
        return np.asarray(np.bincount(run, gaps) / np.bincount(run))

    n_waiting = len(rows)
    while n_waiting > (n_waiting := int(np.isnan(rows).sum())):
        for row, step in ((min(points), -1), (max(points), 1)):
            onward, waiting = step * below(row), np.isnan(rows)
            rows[waiting & (abs(onward) < _SAME_LINE)] = row
            rows[waiting & (onward >= _SAME_LINE) & (onward < _NEXT_LINE)] = row + step
            line_x, line_y = points[row]
            points[row + step] = line_x.mean(keepdims=True), line_y.mean(keepdims=True) + step
            for each in (row, row + step):
                if (own := rows[run] == each).any():
                    points[each] = x[own], y[own]
    closest = np.array(list(points))[np.argmin([abs(below(row)) for row in points], axis=0)]
    rows = np.where(np.isnan(rows), closest, rows)[run]
    # Lines beyond the text's number are strays: the smaller outermost one joins its neighbour.
    while np.ptp(rows) >= len(text.line_y):
        top, bottom = rows == rows.min(), rows == rows.max()
        rows = rows + top if top.sum() < bottom.sum() else rows - bottom
    return np.asarray(rows - rows.min(), np.intp)
