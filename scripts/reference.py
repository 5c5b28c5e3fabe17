"""Write the manual's pages on settings, commands and Python from the code.

Run `python -m scripts.reference` after changing a setting, an option or a public function.
"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

import tomlkit
from cyclopts import App, Argument
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

import eyespy
from eyespy.cli.app import app
from eyespy.study.settings.base import Section, section_in
from eyespy.study.settings.rig import Rig
from eyespy.study.settings.study import Settings

FOLDER = Path(__file__).parents[1] / "docs/reference"
NOTICE = (
    "<!-- Made by `python -m scripts.reference`. Change the code's docstrings, not this page. -->"
)
SETTINGS = """# Settings

`study.toml` describes the study, and `rig.toml` the lab that runs it. Both are plain text in
[TOML](https://toml.io/en/): a heading in brackets, and under it one `name = value` a line.
Write only what you want to change. `NAME` stands for a name of your choice, and a heading in
double brackets may be repeated. The defaults are those of the digit study; a template sets its own.
"""
COMMANDS = """# Commands

Type these in a terminal. Capitals stand for what you fill in, and `eyespy COMMAND --help` prints
the same explanations. A fault that you can mend ends a command with a message and status 1.
Arguments that cannot be parsed give status 2.
"""
FUNCTIONS = """# Python functions

Import each of these from `eyespy`. [Python](../python.md) has an example, and says which function
does the work of which command and what it returns.
"""


def table(heads: list[str], rows: list[list[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def toml(value: object) -> str:
    item = tomlkit.array()
    item.append(to_jsonable_python(value))
    return f"`{item.as_string()[1:-1]}`"


def setting(name: str, field: FieldInfo) -> list[str]:
    default = field.get_default(call_default_factory=True)
    # Straight quotes and brackets are TOML, which Markdown would read as prose and links.
    meaning = re.sub(r'\[+[^`]*?\]+|"[^"]*"|\{[^}]*\}', r"`\g<0>`", field.description or "")
    if get_origin(field.annotation) is Literal:
        choices = get_args(field.annotation)
        if not all(str(choice) in meaning for choice in choices):
            meaning += f" One of {', '.join(map(toml, choices))}."
    if field.examples:
        meaning += f" Example: {toml(field.examples[0])}."
    if field.is_required():
        return [f"`{name}`", "required", meaning]
    return [f"`{name}`", "" if default in (None, "", (), {}) else toml(default), meaning]


def settings(model: type[Section], prefix: str = "") -> Iterator[str]:
    inner = {name: section_in(field.annotation) for name, field in model.model_fields.items()}
    rows = [setting(name, field) for name, field in model.model_fields.items() if not inner[name]]
    yield table(["Setting", "Default", "Meaning"], rows)
    for name, field in model.model_fields.items():
        if section := inner[name]:
            kind = get_origin(field.annotation)
            path = f"{prefix}{name}{'.NAME' * (kind is dict)}"
            yield f"### `[[{path}]]`\n" if kind is tuple else f"### `[{path}]`\n"
            if field.description:
                yield field.description + "\n"
            yield from settings(section, f"{path}.")


def option(argument: Argument) -> list[str]:
    meaning, default = argument.parameter.help or "", argument.field_info.default
    choices = argument.get_choices() or ()
    if not all(choice in meaning for choice in choices):
        meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
    if argument.required or argument.field_info.kind is inspect.Parameter.VAR_POSITIONAL:
        return [f"`{argument.name}`", "required", meaning]
    unset = default is None or default is False or default in ("", ())
    return [f"`{argument.name}`", "" if unset else f"`{default}`", meaning]


def command(name: str, program: App) -> Iterator[str]:
    for inner in program:
        if not inner.startswith("-"):
            yield from command(f"{name} {inner}", program[inner])
    if program.default_command:
        arguments = [
            a for a in program.assemble_argument_collection(parse_docstring=True) if a.show
        ]
        usage = [
            f"{a.name} {a.name[2:].upper()}" if a.name.startswith("-") else a.name
            for a in arguments
            if a.required or not a.name.startswith("-")
        ]
        yield f"### `{name}`\n"
        yield inspect.getdoc(program.default_command).partition("\nParameters\n")[0]
        yield f"```text\n{' '.join([name, *usage])}\n```\n"
        yield table(["Argument", "Default", "Meaning"], list(map(option, arguments)))


def commands() -> Iterator[str]:
    names = [name for name in app if not name.startswith("-")]
    groups = {app[name].group[0].name: app[name].group[0] for name in names}
    for group in sorted(groups.values(), key=lambda group: group.sort_key):
        yield f"## {group.name}\n"
        members = [name for name in names if app[name].group[0].name == group.name]
        for name in sorted(members, key=lambda name: app[name].sort_key):
            yield from command(f"eyespy {name}", app[name])


def function(name: str) -> Iterator[str]:
    thing = getattr(eyespy, name)
    yield f"## `{name}`\n"
    if inspect.isfunction(thing):
        signature = inspect.signature(thing)
        bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
        call = re.sub(r"<[^>]*function (\w+)[^>]*>", r"\1", f"{name}{inspect.Signature(bare)}")
        yield f"```text\n{textwrap.fill(call, 90, subsequent_indent='    ')}\n```\n"
    text = inspect.getdoc(thing).replace("``", "`")
    text = re.sub(r"^(\w[\w, ]*)\n    ", r"- `\1`: ", text, flags=re.M)
    yield re.sub(r"^(\w+)\n-{3,}\n", r"**\1**\n\n", text, flags=re.M) + "\n"


def pages() -> dict[str, str]:
    parts = {
        "settings.md": [
            SETTINGS,
            "## study.toml\n",
            *settings(Settings),
            "## rig.toml\n",
            *settings(Rig),
        ],
        "commands.md": [COMMANDS, *commands()],
        "functions.md": [
            FUNCTIONS,
            *(part for name in sorted(eyespy.__all__) for part in function(name)),
        ],
    }
    return {name: "\n".join([f"{NOTICE}\n", *page]) for name, page in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
