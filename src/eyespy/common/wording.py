"""Counts in messages and figures."""


def how_many(number: int, thing: str) -> str:
    """Return "1 trial" or "1,200 trials"."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
