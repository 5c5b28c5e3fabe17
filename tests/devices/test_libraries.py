import pytest

from eyespy.common.errors import DeviceError
from eyespy.devices.libraries import load_library


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import absent_part", "needs absent_part. Install"),
        ("raise ImportError('DLL load failed')", "does not load .ImportError: DLL load failed"),
        ("raise type('NoSuchDisplayException', (Exception,), {})(':0')", "cannot reach a screen"),
    ],
)
def test_a_library_that_fails_is_named_with_its_true_cause(tmp_path, monkeypatch, source, words):
    (tmp_path / "lab_library.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(DeviceError, match=words):
        load_library("lab_library", "lab")
