"""Finding a Whisper model's files: in a folder, in the local cache, or on the model hub."""

import functools
import hashlib
import json
import re
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from eyespy.common.errors import InputError
from eyespy.common.files import digest

CONFIG, TOKENIZER, WEIGHTS = FILES = ("config.json", "tokenizer.json", "model.safetensors")
HUB_PATIENCE_S = 10
ASK_AGAIN_S = 60
PINNED = {
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}
"""The revisions that eyespy's figures were measured with."""
_INDEX = f"{WEIGHTS}.index.json"
_HUB_NAME = re.compile(r"(?P<marked>hf:)?(?P<repo>\w[\w.-]*/[\w.-]+)(?:@(?P<revision>[\w.-]+))?")
Loaded = TypeVar("Loaded")
_failed: dict[str, tuple[float, str]] = {}


class NoModel(InputError):
    """The recogniser cannot be loaded. The message says how to supply one."""


def no_model(name: str, cause: str, first_step: str = "") -> NoModel:
    return NoModel(
        f"The speech model '{public_name(name)}' is not available: {cause}. Onsets are still "
        f"found, but every answer is doubtful. {f'{first_step}; or copy' if first_step else 'Copy'}"
        f" {', '.join(FILES)} from https://huggingface.co/openai/whisper-base into a folder, and "
        "name that folder as model under [answers] in study.toml (for 'eyespy speech', --model)."
    )


def public_name(name: str) -> str:
    """Return a model's name without the place of its folder on this computer."""
    return Path(name).name if Path(name).is_absolute() or name.startswith("~") else name


def weight_files(folder: Path) -> list[Path]:
    """Return the one file of weights, or the shards that the folder's index lists."""
    try:
        shards = set(json.loads((folder / _INDEX).read_bytes())["weight_map"].values())
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        shards = set()
    names = [WEIGHTS] if (folder / WEIGHTS).exists() or not shards else sorted(shards)
    return [folder / Path(name).name for name in names]


def _files(folder: Path) -> list[Path]:
    return [folder / CONFIG, folder / TOKENIZER, *weight_files(folder)]


def kept_while_unchanged(load: Callable[[Path, str], Loaded]) -> Callable[[Path, str], Loaded]:
    """Keep the last two models that ``load`` made of a folder, until its files change."""

    @functools.lru_cache(maxsize=2)
    def kept(folder: Path, options: str, signs: object) -> Loaded:
        return load(folder, options)

    @functools.wraps(load)
    def current(folder: Path, options: str) -> Loaded:
        stats = (path.stat() for path in _files(folder))
        return kept(
            folder, options, tuple((s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats)
        )

    return current


def _on_hub(name: str) -> tuple[str, str] | None:
    if not (hit := _HUB_NAME.fullmatch(name)):
        return None
    return hit["repo"], hit["revision"] or PINNED.get(hit["repo"], "main")


def _local(name: str) -> Path | None:
    """Return the folder that ``name`` is, or its whole copy in the hub's cache."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if not (place := _on_hub(name)):
        return None
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(place[0], CONFIG, revision=place[1])
    except ValueError:  # not a name that the hub allows
        return None
    is_whole = isinstance(config, str) and all(map(Path.is_file, _files(Path(config).parent)))
    return Path(str(config)).parent if is_whole else None


def model_identity(name: str, digest_of: Callable[[Path], str] = digest) -> str:
    """Return a hub model's revision or the digest of a folder's files, without the network.

    It is blank for a model that is neither pinned nor here.
    """
    if (folder := Path(name).expanduser()).is_dir():
        digests = "".join(digest_of(path) for path in _files(folder) if path.is_file())
        return f"sha256:{hashlib.sha256(digests.encode()).hexdigest()}"
    if (place := _on_hub(name)) and re.fullmatch("[0-9a-f]{40}", place[1]):
        return place[1]
    return snapshot.name if (snapshot := _local(name)) else ""


def find_model(name: str) -> Path:
    """Return the folder that holds the model ``name``, downloading it the first time.

    A model that is already on this computer is used without asking the network. Since
    ``models/mine`` may be a folder that was left behind, the hub hears only of OpenAI's Whisper
    models and of names that begin with ``hf:``.
    """
    if folder := _local(name):
        if absent := [path.name for path in _files(folder) if not path.is_file()]:
            raise no_model(name, f"the folder has no {' and no '.join(absent)}")
        return folder
    if not (place := _on_hub(name)):
        raise no_model(name, "there is no such folder")
    if not name.startswith(("hf:", "openai/whisper-")):
        raise no_model(name, "there is no such folder", f"If it is on the hub, call it hf:{name}")
    return find_model(str(_download(name, *place)))


def _download(name: str, repo: str, revision: str) -> Path:
    from huggingface_hub import snapshot_download

    connect = "Connect to the internet and run this again"
    if fault := _hub_fault(repo, revision):
        cause = f"it is not a folder, and huggingface.co did not supply it ({fault})"
        raise no_model(name, cause, connect)
    print(f"Downloading the speech model {repo}. This happens only once.", file=sys.stderr)
    try:
        folder = Path(snapshot_download(repo, revision=revision, allow_patterns=[*FILES, _INDEX]))
        if shards := [path.name for path in weight_files(folder) if not path.exists()]:
            snapshot_download(repo, revision=folder.name, allow_patterns=shards)
    except Exception as fault:  # the hub's client passes on the faults of several transports
        raise no_model(name, f"its download failed ({type(fault).__name__})", connect) from None
    return folder


def _hub_fault(repo: str, revision: str) -> str:
    """Ask the hub about one file, and return why that failed, or "".

    The hub's client retries for minutes, and a name lookup ignores its timeout. So the question
    is asked in a thread that can be left behind, and silence is believed for a while.
    """
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    until_s, fault = _failed.get(repo, (0, ""))
    if time.monotonic() < until_s:
        return fault
    outcome = [f"no answer in {HUB_PATIENCE_S} s"]

    def ask() -> None:
        try:
            url = hf_hub_url(repo, CONFIG, revision=revision)
            get_hf_file_metadata(url, timeout=2 * HUB_PATIENCE_S)
            outcome.append("")
        except Exception as fault:
            outcome.append(type(fault).__name__)

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(HUB_PATIENCE_S)
    if len(outcome) == 1:
        _failed[repo] = time.monotonic() + ASK_AGAIN_S, outcome[0]
    return outcome[-1]
