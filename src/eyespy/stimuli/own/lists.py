"""Which trials a person gets, and in which order the blocks come."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from eyespy.study.settings.filling import cell
from eyespy.study.settings.tasks import TaskTable
from eyespy.study.timeline import PRACTICE, Trial

Level = tuple[str, ...]


def split_into_lists(trials: Sequence[Trial], table: TaskTable) -> list[list[Trial]]:
    """Return the trials of each list, or raise ValueError for a square with a hole.

    Practice and fillers are in every list, as is any row with an empty cell for its list or level.
    Rows that were built for several [[conditions]] give lists for each.
    """
    if len({trial.row for trial in trials}) < len(trials):
        conditions = dict.fromkeys(trial.condition for trial in trials)
        each = [
            split_into_lists([t for t in trials if t.condition == c], table) for c in conditions
        ]
        return [one for alike in zip(*each, strict=True) for one in alike]
    if table.latin_square:
        numbers = _rotated([trial for trial in trials if trial.block != PRACTICE], table)
    elif table.lists:
        values = {t.row: v for t in trials if (v := cell(t.variables, table.lists))}
        names = list(dict.fromkeys(values[t.row] for t in trials if _is_listed(t, values)))
        numbers = {row: names.index(name) for row, name in values.items() if name in names}
    else:
        numbers = {}
    return [
        [trial for trial in trials if numbers.get(trial.row, number) == number]
        for number in range(max(numbers.values(), default=0) + 1)
    ]


def _is_listed(trial: Trial, values: dict[int, str]) -> bool:
    return trial.block != PRACTICE and values.get(trial.row, "all").lower() not in ("all", "filler")


def _rotated(trials: Sequence[Trial], table: TaskTable) -> dict[int, int]:
    """Return the list of each row of the square: list L shows item i at level (i + L) mod k."""
    items: dict[str, dict[Level, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        level = tuple(cell(trial.variables, column) for column in table.latin_square)
        if any(level) and cell(trial.variables, "filler") != "yes":
            items[trial.stimulus][level].append(trial)
    # A value such as "filler", which no item has beside another, is no level of the square.
    levels = list(dict.fromkeys(lv for rows in items.values() if len(rows) > 1 for lv in rows))
    columns = " and ".join(table.latin_square)
    if not levels:
        raise ValueError(
            f"no {table.item} has rows with different values of {columns}, so there is nothing to "
            "rotate. Give each item a row for each level, or remove latin_square."
        )
    square = {item: rows for item, rows in items.items() if rows.keys() & set(levels)}
    for item, rows in square.items():
        if absent := [level for level in levels if level not in rows]:
            raise ValueError(
                f"{item} has no row with {columns} = {', '.join(absent[0])}. A Latin square needs "
                "a row for each item and level: add it, or correct a spelling."
            )
    of_item = {item: [t for same in rows.values() for t in same] for item, rows in square.items()}
    return {
        trial.row: (levels.index(level) - place) % len(levels)
        for place, item in enumerate(_by_kind(of_item, len(levels)))
        for level, same in square[item].items()
        for trial in same
    }


def _by_kind(items: dict[str, list[Trial]], n_levels: int) -> list[str]:
    """Put items of one kind side by side, so that the rotation spreads each kind over the levels.

    Otherwise frequent and rare items, listed by turns, would each keep to one level in a list.
    A kind is a value of a column that describes items and divides them evenly.
    """
    kinds = []
    for column in next(iter(items.values()))[0].variables:
        values = {item: {t.variables[column] for t in rows} for item, rows in items.items()}
        if all(len(one) == 1 and "" not in one for one in values.values()):
            kind = {item: min(one) for item, one in values.items()}
            if not any(n % n_levels for n in Counter(kind.values()).values()):
                kinds.append(kind)
    kinds.sort(key=lambda kind: len(set(kind.values())))
    return sorted(items, key=lambda item: (items[item][0].block, [kind[item] for kind in kinds]))


def blocks_of(trials: Sequence[Trial]) -> list[str]:
    """Return the blocks but practice, as first listed."""
    return list(dict.fromkeys(trial.block for trial in trials if trial.block != PRACTICE))


def block_orders(n_blocks: int, table: TaskTable) -> list[list[int]]:
    """Return the orders of blocks that are handed out.

    In a Williams square each block takes each place, and follows each other block, equally often.
    """
    if table.block_order != "balanced" or n_blocks == 1:
        return [list(range(n_blocks))]
    first = [(at + 1) // 2 if at % 2 else -(at // 2) for at in range(n_blocks)]
    rows = [[(block + shift) % n_blocks for block in first] for shift in range(n_blocks)]
    return rows + [row[::-1] for row in rows] if n_blocks % 2 else rows
