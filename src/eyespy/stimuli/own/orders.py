"""The order of one session's trials: its list, practice, blocks and repeats, from its seed."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from eyespy.common.errors import InputError
from eyespy.stimuli.own.lists import block_orders, blocks_of, split_into_lists
from eyespy.stimuli.own.shuffling import Limit, NoOrderError, shuffled
from eyespy.study.settings.filling import cell
from eyespy.study.settings.tasks import TaskTable
from eyespy.study.stimulus_table import LIMIT_ROWS
from eyespy.study.timeline import PRACTICE, Trial


def order_trials(
    trials: Sequence[Trial], table: TaskTable, list_index: int, rng: np.random.Generator
) -> list[Trial]:
    """Return a whole session in running order. ``list_index`` counts from 0.

    The limits also hold from one block into the next. Practice keeps them if it can.
    """
    lists, names = split_into_lists(trials, table), blocks_of(trials)
    turn, number = divmod(list_index, len(lists))
    # Shifted by the list, so that the first few people already differ in both.
    orders = block_orders(len(names), table)
    places = orders[(turn + number) % len(orders)]
    if table.block_order == "shuffled":
        places = rng.permutation(len(names)).tolist()
    by_block: dict[str, list[Trial]] = {name: [] for name in (PRACTICE, *names)}
    for trial in lists[number]:
        by_block[trial.block].append(trial)
    practice = by_block[PRACTICE]
    if (n_trials := (len(lists[number]) - len(practice)) * table.repeats) > LIMIT_ROWS:
        raise InputError(
            f"study.toml: a session would have {n_trials:,} trials, and the limit is "
            f"{LIMIT_ROWS:,}. Lower repeats."
        )
    blocks = [by_block[names[place]] * table.repeats for place in places]
    tests = [trial for block in blocks for trial in block]
    if table.shuffle:
        practice = [practice[at] for at in rng.permutation(len(practice))]
        with suppress(NoOrderError):
            practice = _within_limits([practice], table, rng)
        try:
            tests = _within_limits(blocks, table, rng)
        except NoOrderError as fault:
            which = f" of list {number + 1}" if len(lists) > 1 else ""
            raise InputError(
                f"study.toml: the trials{which} from {table.trials} cannot be ordered. {fault}"
            ) from None
    return _numbered([*practice, *tests], table, number)


def _within_limits(
    blocks: Sequence[Sequence[Trial]], table: TaskTable, rng: np.random.Generator
) -> list[Trial]:
    trials = [trial for block in blocks for trial in block]
    limits = [
        Limit(setting, column, size, [cell(trial.variables, column) for trial in trials])
        for setting, sizes in (("max_run", table.max_run), ("min_gap", table.min_gap))
        for column, size in sizes.items()
    ]
    return [trials[at] for at in shuffled([len(block) for block in blocks if block], limits, rng)]


def _numbered(trials: Sequence[Trial], table: TaskTable, list_number: int) -> list[Trial]:
    """Add the variables list and repetition, where they apply and the trial list has none."""
    seen: Counter[int] = Counter()
    numbered = []
    for trial in trials:
        seen[trial.row] += 1
        ours = {"list": str(list_number + 1)} if table.latin_square else {}
        ours |= {"repetition": str(seen[trial.row])} if table.repeats > 1 else {}
        ours = {name: value for name, value in ours.items() if not cell(trial.variables, name)}
        numbered.append(trial.model_copy(update={"variables": trial.variables | ours}))
    return numbered
