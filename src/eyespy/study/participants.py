"""What participants.csv says of each participant."""

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.schemas import PARTICIPANTS, conform
from eyespy.common.table_files import read_table
from eyespy.study.folder import Study


def participant_table(study: Study, codes: pd.Series) -> pd.DataFrame:
    """Return one row for each distinct code, whatever its case, with all the file's columns."""
    path = study.root / "participants.csv"
    listed = read_table(path, PARTICIPANTS) if path.exists() else pd.DataFrame()
    listed = conform(listed, PARTICIPANTS).dropna(subset="code")
    keys = listed["code"].str.lower()
    if keys.duplicated().any():
        line = keys.duplicated().idxmax()
        raise InputError(
            f"{path}, line {line}: {listed['code'][line]} is listed twice. Keep one row."
        )
    codes = codes.drop_duplicates()
    table = listed.set_index(keys).reindex(codes.str.lower()).reset_index(drop=True)
    return table.assign(code=codes.to_numpy(), dominant_eye=table["dominant_eye"].str.lower())
