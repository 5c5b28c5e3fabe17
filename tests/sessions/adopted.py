"""A study with one adopted session, put together without the adopt command."""

import shutil

from eyespy.recordings.read import read_recording
from eyespy.sessions.from_recording import named_files, read_adopted
from eyespy.study.adoption import ADOPTION, Adoption
from eyespy.study.folder import Study


def adopt(root, recording, settings="", beside=None):
    """Return the session of ``recording``, whose files are sought from the folder ``beside``."""
    folder = root / "data" / "P1" / "adopted"
    folder.mkdir(parents=True, exist_ok=True)
    (root / "study.toml").write_text(f'tasks = ["adopted"]\n[adopt]\n{settings}', "utf-8")
    study, read = Study.open(root), read_recording(shutil.copy(recording, folder))

    def locate(spelling, kind):
        path = (beside or recording.parent) / spelling
        return path if path.is_file() else None

    files = {}
    for number, file in enumerate(named_files(read, study.settings.adopt, locate)):
        if file.path:
            (copy := folder / str(number) / file.path.name).parent.mkdir(exist_ok=True)
            files[file.spelling] = shutil.copy(file.path, copy).relative_to(root).as_posix()
    adoption = Adoption(
        participant="P1",
        task="adopted",
        session="1",
        recording=recording.name,
        screen_px=read.screen_px or (1024, 768),
        files=files,
    )
    (folder / ADOPTION).write_text(adoption.model_dump_json())
    return read_adopted(study, folder)
