"""What all settings share: strict models, reading with hints, and writing with comments."""

import bisect
import io
import re
import textwrap
import tomllib
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import tomlkit
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from eyespy.common.errors import InputError, require_known_version, spelling_hint
from eyespy.common.files import decode, is_safe_name, read_bytes

FORMAT_VERSION = 1
Location = Sequence[str | int]
"""The way to a setting, as in ("task", "naming", "show", 0, "size_deg")."""
_PLAIN_WORDS = {
    "greater_than": "it must be more than {gt:g}",
    "greater_than_equal": "it must be at least {ge:g}",
    "less_than": "it must be less than {lt:g}",
    "less_than_equal": "it must be at most {le:g}",
    "literal_error": "it must be {expected}",
    "missing": "it is missing",
    "too_short": "the list is too short; give at least {min_length}",
    "too_long": "the list is too long; give at most {max_length}",
    "string_type": "give one text, in quotes",
    "tuple_type": "give a list in square brackets, or tables headed with [[double brackets]]",
    **dict.fromkeys(
        ("float_type", "float_parsing", "finite_number"), "give a number, with no unit"
    ),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "give a whole number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "give true or false"),
    **dict.fromkeys(("dict_type", "model_type"), "give a table, as in {{ name = value }}"),
}


def _safe(name: str) -> str:
    if not is_safe_name(name):
        raise ValueError("it also names a folder, so use only letters, digits, '_' and '-'")
    return name


Grey = Annotated[int, Field(ge=0, le=255)]
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Angle = Annotated[float, Field(gt=0, lt=120)]
Name = Annotated[str, AfterValidator(_safe)]


class Section(BaseModel):
    """A table of settings. The docstring under a field becomes its comment in the file."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _ignore_case(cls, given: Any) -> Any:
        """Take names, and words from a fixed list, in any letter case."""
        if not isinstance(given, dict):
            return given
        tidy = {}
        for key, value in given.items():
            name = key.lower() if key.lower() in cls.model_fields else key
            if name in tidy:
                raise ValueError(f"'{name}' is given twice; keep one")
            kind = cls.model_fields[name].annotation if name in cls.model_fields else None
            tidy[name] = as_listed(value, kind)
        return tidy


def as_listed(value: Any, kind: Any) -> Any:
    """Return ``value`` as the type ``kind`` spells it, if that lists its words."""
    if get_origin(kind) is tuple and isinstance(value, list):
        return [as_listed(item, get_args(kind)[0]) for item in value]
    words = get_args(kind) if get_origin(kind) is Literal else ()
    typed = unicodedata.normalize("NFKC", str(value)).strip().lower()
    return next((word for word in words if str(word).lower() == typed), value)


Model = TypeVar("Model", bound=Section)


def read_settings(path: Path, model: type[Model]) -> Model:
    """Read and validate a TOML file, naming every fault in it at once."""
    return parse_settings(read_toml_text(path), model, path)


def read_toml_text(path: Path) -> str:
    return io.StringIO(decode(read_bytes(path, limit_mb=5)), newline=None).read()


def parse_settings(text: str, model: type[Model], path: Path | str) -> Model:
    """Validate TOML text. ``path`` says in a message where the text is from."""
    try:
        given = tomllib.loads(text)
    except tomllib.TOMLDecodeError as fault:
        # Its repr shows what the eye cannot see, such as a no-break space.
        at = re.search(r"at line (\d+)", str(fault))
        line = ": " + repr(text.split("\n")[int(at[1]) - 1][:100]) if at else ""
        raise InputError(
            f"{path}: {fault}{line}. Put text in straight quotes, write decimals with a point "
            "(0.5), and write Windows paths with / or in single quotes."
        ) from None
    if not given:
        raise InputError(
            f"{path}: it holds no settings. Restore it from a backup, or from the copy in a "
            "session's folder; `eyespy init` makes a new one."
        )
    require_known_version(path, given.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
    try:
        return model.model_validate(given)
    except ValidationError as faults:
        lines = [_explain(model, fault, text) for fault in faults.errors()]
        raise InputError(f"{path}: correct these settings.\n  " + "\n  ".join(lines)) from None


def section_in(annotation: Any) -> type[Section] | None:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)


def _explain(model: type[Section], fault: ErrorDetails, text: str) -> str:
    location, problem = fault["loc"], plain_words(fault)
    if fault["type"] == "extra_forbidden":
        outer = model
        for part in location[:-1]:
            if part in model.model_fields:
                outer, model = model, section_in(model.model_fields[str(part)].annotation) or model
        hint = spelling_hint(str(location[-1]), model.model_fields)
        problem = f"there is no such setting. {hint}"
        if location[-1] in outer.model_fields:
            problem = "a line belongs to the last [heading] above it. Move this one further up."
    elif not location and (named := re.fullmatch(r"([\w.-]+): (.*)", problem)):
        location, problem = tuple(named[1].split(".")), named[2]
    return f"{place_of(location, text)}: {problem}" if location else problem


def plain_words(fault: ErrorDetails) -> str:
    """Return what is wrong with a value, as a sentence for people who do not program."""
    problem = fault["msg"].removeprefix("Value error, ")
    if fault["type"] in _PLAIN_WORDS:
        problem = _PLAIN_WORDS[fault["type"]].format(**fault.get("ctx", {}))
    if isinstance(fault["input"], dict):
        return problem if problem.endswith("?") else f"{problem}."
    return f"{problem.rstrip('.')} (found {fault['input']!r})."


def place_of(location: Location, text: str) -> str:
    """Name a setting with its line in the TOML ``text``, or with that of its table."""
    lines = text.split("\n")

    def depth_by(n_lines: int) -> int:
        # A value may run over several lines, so read on to its end.
        for end in range(n_lines, len(lines) + 1):
            with suppress(tomllib.TOMLDecodeError):
                return _depth(tomllib.loads("\n".join(lines[:end])), location)
        return 0

    name = ".".join(str(part + 1 if isinstance(part, int) else part) for part in location)
    line = bisect.bisect_left(range(len(lines) + 1), depth_by(len(lines)), key=depth_by)
    return f"line {line}, {name}" if line else name


def _depth(given: Any, location: Location) -> int:
    """Return how many steps of ``location`` the file's contents have."""
    if location and isinstance(given, dict | list):
        for key, inner in given.items() if isinstance(given, dict) else enumerate(given):
            if str(key).lower() == str(location[0]).lower():
                return 1 + _depth(inner, location[1:])
    return 0


def settings_text(settings: Section) -> str:
    """Return ``settings`` as TOML, each value under its explanation."""
    return "\n".join(_lines(settings, "", explain=True)).lstrip() + "\n"


def _comment(text: str | None) -> list[str]:
    return ["# " + line for line in textwrap.wrap(" ".join((text or "").split()), 96)]


def _lines(section: Section, prefix: str, *, explain: bool) -> list[str]:
    values: list[str] = []
    tables: list[str] = []
    plain = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        value, inner = getattr(section, name), f"{prefix}{name}"
        comment = _comment(field.description) if explain else []
        if isinstance(value, Section):
            tables += ["", *comment, f"[{inner}]", *_lines(value, f"{inner}.", explain=explain)]
        elif isinstance(value, tuple) and value and isinstance(value[0], Section):
            for index, item in enumerate(value):
                first = explain and index == 0
                tables += ["", *(comment if first else []), f"[[{inner}]]"]
                tables += _lines(item, f"{inner}.", explain=first)
        elif section_in(field.annotation) and not isinstance(value, tuple):
            for key, item in (value or {}).items():
                tables += ["", *comment, f"[{inner}.{key}]"]
                tables += _lines(item, f"{inner}.{key}.", explain=explain)
        elif isinstance(value, dict):
            tables += ["", *comment, f"[{inner}]", tomlkit.dumps(plain[name]).rstrip()]
        elif value is not None:
            multiline = isinstance(value, str) and "\n" in value
            item = tomlkit.string(value, multiline=True) if multiline else tomlkit.item(plain[name])
            values += [*comment, f"{name} = {item.as_string()}"]
        elif explain:
            example = tomlkit.item(field.examples[0]).as_string() if field.examples else ""
            values += [*comment, f"# {name} = {example}".rstrip()]
    return values + tables
