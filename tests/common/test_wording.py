import pytest

from eyespy.common.wording import without_folders


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("/Users/A B/study/a.wav: the disk is full", "a.wav: the disk is full"),
        (r"Not found: C:\Users\ab\a.png, D:/x/b.png.", "Not found: a.png, b.png."),
        (r"\\server\ab\a.wav is gone", "a.wav is gone"),
        ("see data/P01/a.wav, 3 / 4 or https://a.org/b/c", None),
    ],
)
def test_only_absolute_paths_lose_their_folders(text, shared):
    assert without_folders(text) == (shared or text)
