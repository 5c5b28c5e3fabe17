"""The whole job for one participant, beside the tools that a lab would glue together."""

import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import eyespy
from benchmarks.harness import DATA, Row, time_call, time_command, time_python
from eyespy.recordings.asc import writer as asc_writer
from eyespy.recordings.items import Blink, Fixation, Setup


def write_asc(edf: Path, asc: Path) -> None:
    """Do edf2asc's work for the baseline, which cannot read EDF. This is not timed."""
    recording, setup = eyespy.read_recording(edf), Setup(("left", "right"), 500, (25.0, 25.0))
    samples, messages = recording.samples, recording.messages
    with asc.open("wb") as out:
        out.write(asc_writer.header(datetime.now(), ["EYELINK II CL v2.31"]))
        out.write(asc_writer.message(0, "DISPLAY_COORDS 0 0 1023 767"))
        for block in recording.blocks.itertuples():
            inside = block.start_ms, block.end_ms
            own = samples[samples["time_ms"].between(*inside)]
            pairs = [
                own[[f"left_{of}", f"right_{of}"]].to_numpy() for of in ("x_px", "y_px", "pupil")
            ]
            out.write(asc_writer.start_block(block.start_ms, setup))
            out.write(asc_writer.samples(setup, own["time_ms"].to_numpy(), *pairs))
            for row in messages[messages["time_ms"].between(*inside)].itertuples():
                out.write(asc_writer.message(row.time_ms, row.text))
            for kind, table in ((Fixation, recording.fixations), (Blink, recording.blinks)):
                rows = table[table["start_ms"].between(*inside)].drop(columns="duration_ms")
                out.writelines(asc_writer.event(setup, kind(*row)) for row in rows.to_numpy())
            out.write(asc_writer.end_block(block.end_ms, setup))


def run(work: Path, quick: bool) -> Iterator[Row]:
    yield Row("eyespy --help", time_command("--help").wall_s, "s")

    study = eyespy.init_study(work / "one").root
    eyespy.simulate_participants(study, 1, seed=12, voices=DATA / "speech" / "digits16k")
    costs = []
    for _ in range(1 if quick else 3):
        shutil.rmtree(study / "results", ignore_errors=True)
        costs.append(time_command("analyze", study))
    ours = sorted(costs, key=lambda cost: cost.wall_s)[len(costs) // 2]
    yield Row(
        "one participant again, nothing changed, command",
        time_command("analyze", study).wall_s,
        "s",
    )
    shutil.rmtree(study / "results")
    by_api = time_call(lambda: eyespy.analyze(study))
    if quick:
        yield Row("one participant, command", ours.wall_s, "s")
        yield Row("one participant, Python", by_api.wall_s, "s")
        return
    session = study / "data" / "P01" / "verbal"
    write_asc(next(session.glob("*.edf")), work / "glued.asc")
    glued = time_python(["-m", "benchmarks.glued", work / "glued.asc", session, work / "glued"])
    peer = "MNE + Silero + whisper-base + scipy"
    yield Row("one participant, command", ours.wall_s, "s", peer, glued.wall_s, "15 times")
    yield Row("one participant, command", ours.cpu_s, "CPU s", peer, glued.cpu_s)
    yield Row("one participant, command", ours.peak_mb, "MB", peer, glued.peak_mb)
    yield Row("one participant, Python", by_api.wall_s, "s", peer, glued.wall_s)
