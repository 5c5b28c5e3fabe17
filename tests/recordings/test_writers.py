import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eyespy.recordings.asc import writer as asc_writer
from eyespy.recordings.edf import writer as edf_writer
from eyespy.recordings.items import Setup
from tests.recordings import made

SETUPS = [made.BOTH, made.RIGHT, Setup(("left",), 2000, pupil_is_diameter=True, corneal=False)]


@pytest.mark.parametrize("writer", [asc_writer, edf_writer, made.HostLike()])
@pytest.mark.parametrize("setup", SETUPS)
def test_what_is_written_is_read_back(tmp_path, writer, setup):
    recording = made.read(tmp_path, made.session(writer, [setup]))

    time_ms, x, y, pupil = made.gaze(setup, 105_000, 200, 1)
    assert_array_equal(recording.samples["time_ms"], time_ms)
    for name, values in (("x_px", x), ("y_px", y), ("pupil", pupil)):
        assert_array_equal(recording.samples[[f"{eye}_{name}" for eye in setup.eyes]], values)
    # 75 by 100 pixels at 25 a degree.
    assert recording.saccades["amplitude_deg"].tolist() == [5.0] * len(setup.eyes)
    assert_allclose(recording.blinks["duration_ms"], 10_000 / setup.rate_hz, atol=0.5)
    assert recording.buttons[["button", "pressed"]].to_numpy().tolist() == [[5, True], [5, False]]
    block = recording.blocks.iloc[0]
    assert (block["rate_hz"], block["tracking"]) == (setup.rate_hz, setup.tracking)
    assert (block["pupil_measure"] == "diameter") == setup.pupil_is_diameter
    assert (recording.screen_px, recording.eyes, recording.damage) == ((1024, 768), setup.eyes, ())


def test_a_message_cannot_become_a_sample(tmp_path):
    recording = made.read(tmp_path, asc_writer.message(5, "note\n7\t1.0\t2.0\t3.0"))

    assert (len(recording.samples), len(recording.messages)) == (0, 1)


@pytest.mark.parametrize("setup", SETUPS[:2])
class TestOtherReaders:
    def written(self, path, writer, setup):
        path.write_bytes(made.session(writer, [setup]))
        return made.gaze(setup, 0, 200, 1)[1]

    def test_eyelinkio(self, tmp_path, setup):
        x = self.written(path := tmp_path / "a.edf", edf_writer, setup)

        theirs = pytest.importorskip("eyelinkio").read_edf(path)

        assert_allclose(theirs["samples"][: len(setup.eyes)].T, x, atol=1e-3)
        assert len(theirs["discrete"]["fixations"]) == 2 * len(setup.eyes)

    @pytest.mark.filterwarnings("ignore")
    def test_mne(self, tmp_path, setup):
        x = self.written(path := tmp_path / "a.asc", asc_writer, setup)

        raw = pytest.importorskip("mne").io.read_raw_eyelink(path, verbose="error")

        assert_allclose(raw.get_data([f"xpos_{eye}" for eye in setup.eyes]).T, x)
        assert np.count_nonzero(raw.annotations.description == "fixation") == 2 * len(setup.eyes)

    @pytest.mark.filterwarnings("ignore")
    def test_pymovements(self, tmp_path, setup):
        x = self.written(path := tmp_path / "a.asc", asc_writer, setup)

        gaze = pytest.importorskip("pymovements").gaze.from_asc(path, events=True)

        assert_allclose(np.array(gaze.samples["pixel"].to_list(), float)[:, ::2], x)
        assert gaze.events.frame["name"].str.contains("fixation").sum() == 2 * len(setup.eyes)
