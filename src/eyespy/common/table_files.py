"""The one table reader, and the writer of CSV."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from eyespy.common.errors import InputError
from eyespy.common.files import composed, decode, read_bytes, replacing
from eyespy.common.numbers import MISSING, parse_numbers
from eyespy.common.schemas import DTYPES, Schema

LIMIT_MB = 1000
_HEADER_SEARCH_ROWS = 50
# A spreadsheet runs a cell that begins like this; a leading apostrophe keeps it text.
_FORMULA = r"'*[=+\-@\t\r]"
_CLOSING = r"```|((grand )?totals?|sum|average):?"
FLAGS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "0"), False
)


def read_table(path: Path, schema: Schema) -> pd.DataFrame:
    """Read delimited text, gzipped or not, or .xlsx. The schema's names find the header row.

    Names match whatever their case and punctuation. The schema's columns get their declared
    names and kinds, and optional ones that the file lacks stay absent. Other columns stay text
    under their own names. Empty cells are missing, empty rows are dropped, and the index is the
    line in the file, for messages. Accents come in one form, as `composed` gives them.
    """
    return read_cells(path, schema).table(schema)


@dataclass(frozen=True)
class Cells:
    """A file's cells from the header down, for a reader whose schema depends on the header."""

    path: Path
    rows: pd.DataFrame
    separator: str

    @cached_property
    def header(self) -> list[str]:
        return [cell.strip() for cell in self.rows.iloc[0].fillna("")]

    def table(self, schema: Schema) -> pd.DataFrame:
        """Return the table as `read_table` does."""
        path, table = self.path, _under_header(self.path, self.rows, schema)
        kinds = {name: schema[name].kind for name in table.columns if name in schema}
        numeric = {name: table[name] for name in kinds if kinds[name] in ("number", "integer")}
        table = table.assign(**parse_numbers(path, numeric, point_is_sure=self.separator != ";"))
        first = table.iloc[:1]
        if (first.isna() | first.isin(["-"])).all(axis=None):  # a row of units under the header
            table = table.iloc[1:]
        for name, kind in kinds.items():
            if kind == "integer":
                _require(path, table[name], table[name].fillna(0) % 1 == 0, "a whole number")
            elif kind == "flag":
                words = table[name].str.lower().fillna("")
                _require(path, table[name], words.isin([*FLAGS, *MISSING]), "true or false")
                table[name] = words.map(FLAGS)
        return table.astype({name: DTYPES[kind] for name, kind in kinds.items()})


def read_cells(path: Path, schema: Schema, *, or_first_row: bool = False) -> Cells:
    """Split a file into cells. The header is the row that names most of the schema's columns.

    If none names any, ``or_first_row`` takes the first row that is not empty.
    """
    raw = read_bytes(path, LIMIT_MB)
    if raw.startswith(b"\x1f\x8b"):
        raw = _unzipped(path, raw)
    if raw.startswith(b"PK\x03\x04"):
        return Cells(path, _sheet_cells(path, raw, schema, or_first_row), ",")
    return Cells(path, *_text_cells(path, composed(decode(raw)), schema, or_first_row))


def spelling_in(header: Iterable[str], names: Iterable[str]) -> str | None:
    """Return how a header spells the first of ``names`` that it has."""
    spelt = {plain_name(cell): cell for cell in header}
    return next((spelt[key] for key in map(plain_name, names) if key in spelt), None)


def with_composed_text(table: pd.DataFrame) -> pd.DataFrame:
    """Give accents one form, so that a name from a Mac equals the same name from Windows."""
    texts = table.select_dtypes("str").items()
    foreign = {name: column for name, column in texts if not column.str.isascii().all()}
    table = table.copy(deep=False)
    for name, column in foreign.items():
        table[name] = column.str.normalize("NFC")
    return table


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """Return a column's name without case or punctuation, as the reader compares it."""
    return re.sub(r"[\W_]+", "", composed(name).lower())


def _unzipped(path: Path, raw: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(raw)) as stream:
            if stream.seek(LIMIT_MB * 10**6) == LIMIT_MB * 10**6:
                raise OSError(f"it unpacks to more than {LIMIT_MB} MB")
        return gzip.decompress(raw)
    except (OSError, EOFError, zlib.error) as fault:
        raise InputError(
            f"{path}: it cannot be read as a gzip file ({fault}). Copy it again, or split it."
        ) from None


def _require(path: Path, column: pd.Series, valid: pd.Series, expected: str) -> None:
    if not valid.all():
        line = valid.idxmin()
        raise InputError(
            f"{path}, line {line}: '{column[line]}' in column {column.name} is not {expected}. "
            "Correct the cell or leave it empty."
        )


def _match(row: Sequence[str], schema: Schema) -> dict[int, str]:
    """Map positions in a row to declared names; a column's own name wins over its aliases."""
    keys = [plain_name(cell) for cell in row]
    found: dict[int, str] = {}
    for name, column in schema.items():
        if spelling := next((s for s in (name, *column.aliases) if plain_name(s) in keys), None):
            alike = [at for at, key in enumerate(keys) if key == plain_name(spelling)]
            # Data Viewer reports hold both TRIAL_INDEX and Trial_Index_.
            exact = [at for at in alike if row[at].strip() == spelling]
            found = dict.fromkeys(exact or alike, name) | found
    return found


def _best_row(rows: Iterable[Sequence[str]], schema: Schema, or_first: bool) -> tuple[float, int]:
    """Return how many of our columns the likeliest header names, and its position.

    With ``or_first``, a first row that names none counts for less than 1, by how full it is.
    """
    top = list(islice(rows, _HEADER_SEARCH_ROWS))
    counts = [len(set(_match(row, schema).values())) for row in top]
    if or_first and not any(counts):
        filled = ((sum(map(bool, row)), at) for at, row in enumerate(top))
        return next(((n / (n + 1), at) for n, at in filled if n), (0, 0))
    return (max(counts), counts.index(max(counts))) if counts else (0, 0)


def _text_cells(path: Path, text: str, schema: Schema, or_first: bool) -> tuple[pd.DataFrame, str]:
    """Return the cells from the header down, and the separator that reveals that header."""
    top = io.StringIO(text[:1_000_000], newline=None).readlines()[:_HEADER_SEARCH_ROWS]
    try:
        splits = {s: [next(csv.reader([line], delimiter=s), []) for line in top] for s in ",;\t|"}
        separator = max(splits, key=lambda s: _best_row(splits[s], schema, or_first)[0])
        found, skipped = _best_row(splits[separator], schema, or_first)
        if not found:
            raise _no_header(path, schema)
        body = text.replace("\r\n", "\n").replace("\r", "\n").split("\n", skipped)[-1]
        # A spare column takes a trailing separator, and shows a cell that has no header.
        width = max(map(len, splits[separator][skipped:])) + 1
        cells = pd.read_csv(
            io.BytesIO(f"{separator * (width - 1)}\n{body}".encode()),
            sep=separator,
            header=None,
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as fault:
        raise InputError(
            f"{path}: its rows cannot be split into cells ({str(fault).strip()}). Look for a "
            "stray quotation mark or separator, or save it again as CSV or .xlsx."
        ) from None
    return cells.set_axis(cells.index + skipped).iloc[1:], separator


def _sheet_cells(path: Path, raw: bytes, schema: Schema, or_first: bool) -> pd.DataFrame:
    """Return the cells, from the header down, of the one sheet that has our columns."""
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LIMIT_MB * 1e6:
                raise ValueError(f"it unpacks to more than {LIMIT_MB} MB")
        sheets = pd.read_excel(
            io.BytesIO(raw), None, header=None, dtype="str", na_filter=False, engine="openpyxl"
        )
    except (ValueError, KeyError, OSError, zipfile.BadZipFile) as fault:
        raise InputError(
            f"{path}: it is not a readable .xlsx workbook ({fault}). Save it again as .xlsx or CSV."
        ) from None
    headers = {
        name: _best_row(s.itertuples(index=False), schema, or_first) for name, s in sheets.items()
    }
    most = max((found for found, _ in headers.values()), default=0)
    if not most:
        raise _no_header(path, schema)
    best = [name for name, (found, _) in headers.items() if found == most]
    if len(best) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(best)} all hold such a table. Keep one of them, or "
            "save the one that you mean as CSV."
        )
    sheet = with_composed_text(sheets[best[0]])
    return sheet.set_axis(sheet.index + 1).iloc[headers[best[0]][1] :]


def _no_header(path: Path, schema: Schema) -> InputError:
    wanted = [name for name, column in schema.items() if column.required] or list(schema)[:6]
    return InputError(
        f"{path}: none of its first {_HEADER_SEARCH_ROWS} rows is a header with columns such as "
        f"{', '.join(wanted)}. Add that row, and save the table as CSV or .xlsx."
    )


def _under_header(path: Path, cells: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Name the columns by the first row, and keep the rows of data under it."""
    cells = cells.loc[:, (cells != "").any()].apply(lambda column: column.fillna("").str.strip())
    header = cells.iloc[0]
    body = _data_rows(cells)
    declared = _match(header.tolist(), schema)
    names = [declared.get(at, cell) for at, cell in enumerate(header)]
    last = max(at for at, name in enumerate(names) if name)
    if (stray := (body.iloc[:, last + 1 :] != "").any(axis=1)).any():
        raise InputError(
            f"{path}, line {stray.idxmax()}: the row has more cells than the header has names. "
            "Name every column, and put quotation marks around a cell that holds the separator."
        )
    if twice := sorted({name for name in names if name and names.count(name) > 1}):
        raise InputError(f"{path}: two columns are called {twice[0]}. Rename or remove one.")
    if absent := [name for name, column in schema.items() if column.required and name not in names]:
        raise InputError(
            f"{path}: it has no column {' or '.join(absent)}; its columns are "
            f"{', '.join(filter(None, names))}. Add or rename the column."
        )
    table = body.set_axis(names, axis=1).loc[:, [bool(name) for name in names]]
    for name, column in table.items():
        if column.str.startswith("'").any():
            column = column.str.replace(f"^'({_FORMULA})", r"\1", regex=True)
        table[name] = column.mask(column == "")
    return table.rename_axis("line")


def _data_rows(cells: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows, the header and its repeats, and a closing fence or row of totals."""
    # In a single column the header's word may well be data: "word" in a list of words.
    body = cells.iloc[1:]
    is_data = (body != cells.iloc[0]).any(axis=1) | (cells.shape[1] == 1)
    body = body[(body != "").any(axis=1) & is_data]
    while len(body):
        last, above = body.iloc[-1], body.iloc[:-1]
        words = last[(last != "") & ~last.str.fullmatch(r"[-+\d.,' %]+|=.*")]
        if len(words) != 1 or not re.fullmatch(_CLOSING, words.iloc[0], re.IGNORECASE):
            break
        # A word that also stands further up its column is somebody's data.
        if (above[words.index[0]] == words.iloc[0]).any():
            break
        if words.iloc[0] != "```" and _is_like(last, above):
            break
        body = above
    return body


def _is_like(row: pd.Series, above: pd.DataFrame) -> bool:
    """Tell whether a row is as full as those above and sums up none: "total" in a word list."""
    if ((row == "") & (above != "").all()).any() or row.str.startswith("=").any():
        return False
    cells = pd.concat([above, row.to_frame().T]).replace(",", ".", regex=True)
    numbers = cells.apply(pd.to_numeric, errors="coerce")
    own, others = numbers.iloc[-1], numbers.iloc[:-1]
    gaps = pd.concat([own - others.sum(), (own - others.mean())[others.nunique() > 1]])
    return not (gaps.abs() < 0.006).any()


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write UTF-8 CSV, whole or not at all. Text that a spreadsheet would run is escaped."""
    names = _as_text(pd.Series(table.columns)).tolist()
    columns, quote = [], len(names) == 1
    for _, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            column = _as_text(column)
            quote = quote or _occurs('[",\r\n]', column)
        columns.append(pa.Array.from_pandas(column))
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(names)
    style = "needed" if quote else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=style)
    with replacing(path) as draft, draft.open("wb") as stream:
        stream.write(header.getvalue().encode())
        # Given a column with an empty chunk, pyarrow 27 writes stray memory into the file.
        pyarrow.csv.write_csv(pa.table(columns, names=names).combine_chunks(), stream, options)


def _occurs(pattern: str, text: pd.Series) -> bool:
    distinct = pa.Array.from_pandas(text).unique().drop_null().to_pylist()
    return any(map(re.compile(pattern).search, distinct))


def _as_text(column: pd.Series) -> pd.Series:
    text = column.astype("str")
    if not _occurs(f"^{_FORMULA}", text):
        return text
    risky = text.str.match(_FORMULA)
    return text.mask(risky & ~text.str.fullmatch(r"[+-]\d+(?:\.\d+)?"), "'" + text)
