import gzip

import pandas as pd

from eyespy.exchange.export.tsv import write_tsv


def test_a_tsv_is_unquoted_and_has_one_line_a_row(tmp_path):
    said = ['a "b" \\ é', "two\tlines\r\n here", "=1+1", '"opens', "", None]
    table = pd.DataFrame({"ms": [1.0, 0.5, None, 2, 3, 4], "said": said, "ok": True})
    write_tsv(tmp_path / "events.tsv", table.set_axis([7] * 6))
    assert (tmp_path / "events.tsv").read_bytes().decode().split("\n") == [
        "ms\tsaid\tok",
        '1\ta "b" \\ é\ttrue',
        "0.5\ttwo lines here\ttrue",
        "n/a\t=1+1\ttrue",
        "2\t'\"opens\ttrue",
        "3\tn/a\ttrue",
        "4\tn/a\ttrue",
        "",
    ]


def test_a_gzipped_tsv_has_no_header(tmp_path):
    table = pd.DataFrame({"ms": [2.0, 4.0], "x": [-0.5, None]}, index=[5, 9])
    write_tsv(tmp_path / "physio.tsv.gz", table)
    assert gzip.decompress((tmp_path / "physio.tsv.gz").read_bytes()) == b"2\t-0.5\n4\tn/a\n"
