"""What all settings share: strict models, reading with hints, and writing with comments."""

import io
import re
import textwrap
import tomllib
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import tomlkit
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import decode, is_safe_name, read_bytes

FORMAT_VERSION = 1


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
        lines = [_explain(model, fault) for fault in faults.errors()]
        raise InputError(f"{path}: correct these settings.\n  " + "\n  ".join(lines)) from None


def require_known_version(path: Path | str, found: object, newest: int) -> None:
    """Refuse a stored file whose format is newer than this release."""
    if isinstance(found, int) and found > newest:
        raise InputError(
            f"{path}: its format version is {found} and this eyespy reads up to {newest}. "
            "Install a newer eyespy."
        )


def _section_in(annotation: Any) -> type[Section] | None:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)


def _explain(model: type[Section], fault: ErrorDetails) -> str:
    where = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        for part in fault["loc"][:-1]:
            if part in model.model_fields:
                model = _section_in(model.model_fields[str(part)].annotation) or model
        hint = spelling_hint(str(fault["loc"][-1]), model.model_fields)
        return f"{where}: there is no such setting. {hint}"
    problem = fault["msg"].removeprefix("Value error, ")
    found = "" if isinstance(fault["input"], dict) else f" (found {fault['input']!r})"
    return f"{where}: {problem}{found}." if where else f"{problem}."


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
        elif _section_in(field.annotation) and not isinstance(value, tuple):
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
