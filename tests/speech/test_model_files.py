"""Which model is meant, and what the hub gets to hear."""

import json

import huggingface_hub
import pytest

from eyespy.speech.recognition import model_files
from eyespy.speech.recognition.model_files import FILES, NoModel, find_model


def model(folder, weights="1"):
    folder.mkdir(exist_ok=True)
    for name in FILES:
        (folder / name).write_text(weights)
    return folder


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The list of requests to a hub that fails the first one."""
    asked = []

    def metadata(url, **_):
        asked.append(url)
        if len(asked) == 1:
            raise ConnectionError

    def download(repo, revision=None, **_):
        asked.append(revision)
        return model(tmp_path / "snapshot")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", metadata)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    return asked


def test_a_missing_folders_name_never_reaches_the_hub(hub):
    with pytest.raises(NoModel, match="no such folder"):
        find_model("models/whisper")
    assert hub == []


def test_a_failed_look_up_is_tried_again_and_the_pinned_revision_fetched(hub, tmp_path, capsys):
    with pytest.raises(NoModel, match="Connect to the internet"):
        find_model("openai/whisper-base")
    assert find_model("openai/whisper-base") == tmp_path / "snapshot"
    assert hub[-1] == "e37978b90ca9030d5170a5c07aadb050351a65bb"
    assert "Downloading" in capsys.readouterr().err


def test_new_weights_in_a_folder_are_another_model(tmp_path):
    load = model_files.kept_while_unchanged(lambda folder, _: (folder / FILES[2]).read_text())
    identities = set()
    for weights in ("1", "22"):
        assert load(model(tmp_path, weights), "") == weights
        identities.add(model_files.model_identity(str(tmp_path)))
    assert len(identities) == 2


def test_a_sharded_checkpoint_has_the_same_weights(tmp_path):
    import torch
    from safetensors.torch import save_file

    from eyespy.speech.recognition.network import Whisper

    (tmp_path / FILES[0]).write_bytes((find_model("openai/whisper-base") / FILES[0]).read_bytes())
    (tmp_path / FILES[1]).touch()
    shards = {"model.a": "model-1.safetensors", "model.b": "model-2.safetensors"}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    for name, file in shards.items():
        with pytest.raises(NoModel, match=file):
            find_model(str(tmp_path))
        save_file({name: torch.ones(1)}, tmp_path / file)
    network = Whisper(find_model(str(tmp_path)), torch.device("cpu"), torch.float32)
    assert set(network._weights) == {"a", "b"}
