"""Tab-separated tables, as BIDS and Data Viewer have them."""

import csv
import gzip
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from eyespy.common.files import replacing


def write_tsv(path: Path, table: pd.DataFrame) -> None:
    """Write a table as BIDS demands: no quoting, n/a if missing, and no header row if gzipped."""
    with replacing(path) as draft, draft.open("wb") as stream:
        if path.suffix == ".gz":
            with gzip.GzipFile("", "wb", compresslevel=1, fileobj=stream, mtime=0) as packed:
                _write_tsv_rows(packed, table)
        else:
            stream.write("\t".join(table.columns).encode() + b"\n")
            _write_tsv_rows(stream, table)


def _write_tsv_rows(stream: Any, table: pd.DataFrame) -> None:
    if all(map(pd.api.types.is_numeric_dtype, table.dtypes)):
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", null_string="n/a")
        pyarrow.csv.write_csv(
            pa.table(table.reset_index(drop=True)).combine_chunks(), stream, options
        )
        return
    # pyarrow is several times faster, but will not leave a text's own quotation marks as they are.
    cells = pd.DataFrame({name: _tsv_cells(column) for name, column in table.items()})
    cells.to_csv(
        stream,
        sep="\t",
        na_rep="n/a",
        header=False,
        index=False,
        quoting=csv.QUOTE_NONE,
        quotechar=None,
        lineterminator="\n",
    )


def _tsv_cells(column: pd.Series) -> Any:
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column).cast(pa.string()).to_pylist()
    one_line = column.astype("str").str.replace(r"\s*[\t\r\n]\s*", " ", regex=True)
    # Readers would take a quotation mark at the start for quoting.
    return one_line.str.replace('^"', "'\"", regex=True).replace("", None).to_numpy()
