"""Finding a Whisper model's files: in a folder, in the local cache, or on the model hub."""

import functools
import threading
from pathlib import Path

from eyespy.common.errors import InputError

CONFIG, TOKENIZER, WEIGHTS = FILES = ("config.json", "tokenizer.json", "model.safetensors")
HUB_PATIENCE_S = 10


class NoModel(InputError):
    """The recogniser cannot be loaded. The message says how to supply one."""


def no_model(name: str, cause: str) -> NoModel:
    return NoModel(
        f"The speech model '{name}' is not available: {cause}. Onsets are still found, but every "
        "answer is doubtful. Connect to the internet and run this again; or copy "
        f"{', '.join(FILES)} from https://huggingface.co/openai/whisper-base into a folder, and "
        "name that folder as model under [answers] in study.toml (for 'eyespy speech', --model)."
    )


def find_model(name: str) -> Path:
    """Return the folder that holds the model ``name``, downloading it the first time.

    A model that is already on this computer is used without asking the network.
    """
    folder = Path(name).expanduser()
    if folder.is_dir():
        if absent := [file for file in FILES if not (folder / file).is_file()]:
            raise no_model(name, f"the folder has no {' and no '.join(absent)}")
        return folder
    from huggingface_hub import try_to_load_from_cache

    if folder.is_absolute() or name.startswith((".", "~")) or name.count("/") != 1:
        raise no_model(name, "there is no such folder")
    try:
        cached = [try_to_load_from_cache(name, file) for file in FILES]
    except ValueError:  # not a name that the hub allows
        raise no_model(name, "there is no such folder") from None
    if all(isinstance(file, str) for file in cached):
        return Path(str(cached[0])).parent
    return _download(name)


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    if fault := _hub_fault(name):
        raise no_model(name, f"it is not a folder, and huggingface.co did not supply it ({fault})")
    try:
        folder = snapshot_download(name, allow_patterns=list(FILES))
    except Exception as fault:  # the hub's client passes on the faults of several transports
        raise no_model(name, f"its download failed ({type(fault).__name__})") from None
    return find_model(str(folder))


@functools.cache
def _hub_fault(name: str) -> str:
    """Ask the hub about one file, and return why that failed, or "".

    The hub's client retries for minutes, and a name lookup ignores its timeout. So the question
    is asked once a process, in a thread that can be left behind.
    """
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    outcome = [f"no answer in {HUB_PATIENCE_S} s"]

    def ask() -> None:
        try:
            get_hf_file_metadata(hf_hub_url(name, CONFIG), timeout=HUB_PATIENCE_S)
            outcome.append("")
        except Exception as fault:
            outcome.append(type(fault).__name__)

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(HUB_PATIENCE_S)
    return outcome[-1]
