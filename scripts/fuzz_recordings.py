"""Fuzz a recording parser. A crash or a hang ends the run and saves the input that caused it.

pip install atheris
python -m scripts.fuzz_recordings edf -max_total_time=600
python -m scripts.fuzz_recordings asc -max_total_time=600
"""

import sys
import tempfile
import warnings
import zlib
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["eyespy.recordings"]):
    from eyespy.recordings.asc import writer as asc_writer
    from eyespy.recordings.asc.reader import parse_asc
    from eyespy.recordings.edf.reader import RefusedError, parse_edf
    from eyespy.recordings.edf.scan import UndecodableError
    from eyespy.recordings.items import Setup
    from eyespy.recordings.quality import recording_quality
    from eyespy.recordings.read import read_recording
    from eyespy.recordings.trials import find_trials

from eyespy.common.errors import InputError
from tests.recordings import made

CALIBRATED = (
    "!CAL VALIDATION HV9 L LEFT GOOD ERROR 0.33 avg. 0.71 max  OFFSET 0.14 deg. 3.8,3.3 pix.",
    "DRIFTCORRECT L LEFT at 512,384 OFFSET 0.06 deg. 2.3,0.1 pix.",
)
REMOTE = (
    b"START 10 LEFT SAMPLES\nSAMPLES GAZE LEFT VEL RES HTARGET RATE 500.00 INPUT\n"
    + b"10\t1.0\t2.0\t3.0\t.\t.\t4.0\t5.0\t127.0\t... \t6.0\t7.0\t8.0 .............\n" * 3
    + b"EVENTS HREF LEFT\nEFIX L 10 12 4 1 2 3 4 5\nINPUT 11 127\nMSG 12 a\n b\nEND 13 RES . .\n"
)


def seeds(kind: str) -> list[bytes]:
    writer = made.HostLike() if kind == "edf" else asc_writer
    layouts = [(made.BOTH,), (made.RIGHT, made.BOTH), (Setup(("left",), 2000),)]
    files = [made.session(writer, setups, 36) for setups in layouts]
    told = writer.header(made.WHEN) + b"".join(writer.message(5, text) for text in CALIBRATED)
    if kind == "asc":
        return [*files, told + REMOTE]
    header, end, body = files[0].partition(b"ENDP:\n")
    packed = header.replace(b"FILE\n", b"FILE ZIP\n", 1) + end + zlib.compress(body)
    remote = b"".join(made.remote_sample(10 + n, 5, (1, 2, 3, 0)) for n in range(6))
    return [*files, packed, told + remote + writer.end()]


def main(kind: str, *options: str) -> None:
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as work:
        corpus, path = Path(work, "corpus"), Path(work, "input")
        corpus.mkdir()
        for number, seed in enumerate(seeds(kind)):
            (corpus / str(number)).write_bytes(seed)

        def read(data: bytes) -> None:
            # Building the tables takes ten times as long as parsing, so most inputs skip it.
            with suppress(InputError, RefusedError, UndecodableError):
                if len(data) % 8 == 0:
                    path.write_bytes(data)
                    recording = read_recording(path)
                    find_trials(recording)
                    recording_quality(recording)
                elif kind == "edf":
                    parse_edf(data, extras=len(data) % 2 == 0)
                else:
                    parse_asc([data[:1500], data[1500:]], extras=len(data) % 2 == 0)

        # Under atheris, and only there, memory grows by about 20 kB an input.
        limits = ["-timeout=60", "-max_len=8000", "-rss_limit_mb=8000"]
        atheris.Setup([sys.argv[0], str(corpus), *limits, *options], read)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
