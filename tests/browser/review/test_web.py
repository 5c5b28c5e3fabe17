import base64
import shutil
import socket

import numpy as np
import pytest
import soundfile

from eyespy.browser.review.desk import Desk
from eyespy.browser.review.web import web_app
from eyespy.cli.app import main
from eyespy.study.folder import Study
from eyespy.study.judgements import read_decisions
from eyespy.study.keys import SessionKey


def client_of(study, sample_percent=100):
    return web_app(Desk(study, sample_percent), "secret").test_client()


def first_timed(client):
    for entry in client.get("/secret/answers").json["queue"]:
        path = "/secret/answers/{}/{}/{}".format(*entry["key"])
        if (shown := client.get(path).json)["edges_ms"]:
            decision = {name: shown[name] for name in ("wav_digest", "edges_ms", "version")}
            return tuple(entry["key"]), path, decision | {"answer": "3", "sure": True}
    raise AssertionError("no answer has edges")


def test_only_its_own_page_is_answered(analysed):
    client = client_of(analysed)
    _, path, decision = first_timed(client)
    for address, headers, status in [
        (path, {"Host": "example.org"}, 400),
        (path, {"Origin": "http://example.org"}, 403),
        (path, {"Origin": "http://localhost:81"}, 403),
        (path, {"Origin": "null"}, 403),
        (path.replace("secret", "sécret"), {}, 403),
        ("/", {}, 403),
    ]:
        assert client.get(address, headers=headers).status_code == status
        assert client.put(address, headers=headers, json=decision).status_code == status
    assert client.get("/secret/..%2Fweb.py").status_code == 404
    assert not (analysed / "review").exists()
    with client.get("/secret/", headers={"Origin": "http://localhost"}) as page:
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert page.status_code == 200


def test_the_page_gets_the_sound_and_nothing_that_could_bias_a_listener(analysed):
    client = client_of(analysed)
    queue = client.get("/secret/answers").json["queue"]
    assert len(queue) == 4 * 5 * 2 and set(queue[0]) == {"key", "done"}
    who, trial, _ = queue[0]["key"]
    shown = client.get(f"/secret/answers/{who}/{trial}/2").json
    sound = {"samples", "rate_hz", "spectrogram", "problem", "wav_digest"}
    times = {"from_ms", "until_ms", "opens_ms", "next_opens_ms", "cue", "edges_ms"}
    assert set(shown) == {*sound, *times, "task", "only_timed", "version", "decision"}
    assert (shown["decision"], shown["version"]) == (None, "")
    assert client.get(f"/secret/answers/{who}/{trial}/2/words").status_code == 400
    whole, rate_hz = soundfile.read(analysed / f"data/{who}/verbal/trial-{trial:03}.wav")
    samples = np.frombuffer(base64.b64decode(shown["samples"]), "<i2")
    assert shown["from_ms"] == 4200
    assert np.corrcoef(samples, whole[round(4.2 * rate_hz) :])[0, 1] > 0.9999


def test_a_decision_that_cannot_be_right_is_refused(analysed):
    client = client_of(analysed)
    (who, trial, _), path, decision = first_timed(client)
    for change in [
        {"answer": "?", "typed": True},
        {"answer": ""},
        {"edges_ms": None},
        {"edges_ms": [900, 800]},
        {"edges_ms": [-1, 800]},
        {"edges_ms": [800, 99_000]},
        {"edges_ms": [800, "NaN"]},
        {"wav_digest": "0"},
    ]:
        assert client.put(path, json=decision | change).status_code == 400
    assert "no answer 1 in trial 99" in client.get(f"/secret/answers/{who}/99/1").text
    shutil.rmtree(analysed / "data" / who)
    assert f"trial-{trial:03}.wav" in client.put(path, json=decision).text
    assert not (analysed / "review").exists()


def test_only_a_sampled_answer_counts_towards_the_error_rate(analysed):
    key, path, decision = first_timed(client_of(analysed))
    key = SessionKey(key[0], "verbal"), *key[1:]
    for percent, audit in ((0, False), (100, True)):
        desk = Desk(analysed, percent)
        assert not desk.queue.get(key)
        client = web_app(desk, "secret").test_client()
        client.put(path, json=decision | {"version": client.get(path).json["version"]})
        assert read_decisions(Study.open(analysed), key[0])[key[1:]].audit == audit
    assert Desk(analysed, 100).queue[key]


def test_a_lost_recording_is_named_and_cannot_be_called_empty(colours):
    desk = Desk(colours, 3)
    _, trial, _ = list(desk.queue)[-1]
    assert desk.warnings[-1].endswith(f'"P01/verbal/{trial}"')
    client, path = web_app(desk, "secret").test_client(), f"/secret/answers/P01/{trial}/1"
    assert "no such file" in client.get(path).json["lost"]
    assert "cannot show that nothing was said" in client.put(path, json={"wav_digest": ""}).text
    assert not (colours / "review").exists()


def test_the_command_explains_what_it_cannot_do(analysed):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="in use"):
        main(["review", str(analysed), "--port", str(taken.getsockname()[1])])
    with pytest.raises(SystemExit, match="Give 0 to 100"):
        main(["review", str(analysed), "--sample-percent", "101"])
    for folder in analysed.glob("data/*/verbal"):
        shutil.rmtree(folder)
    with pytest.raises(SystemExit, match="no spoken answers"):
        main(["review", str(analysed)])
