"""A small adopted study whose every number is known.

Two people read two lines of text in each of two trials. From the onset, person n fixates
(450.5 + n, 380) from 100 to 400 ms, and (560.5 + n, 390) from 450 to 800 ms. The lines' middles are
at y = 380 and 420. Each sound file starts 90 ms before the onset, and has a click at 600 ms.
"""

import re
import shutil

import numpy as np
import pytest
import soundfile

import eyespy
from eyespy.browser.explore.explorer import Explorer
from eyespy.browser.explore.web import web_app
from tests.exchange.adopt.labs import builder_project

WORDS = {
    360: {"We": (400, 480), "walked": (480, 600), "on": (600, 640)},
    400: {"to": (400, 440), "their": (440, 540), "house": (540, 640)},
}


@pytest.fixture(scope="session")
def known_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explore")
    project, study = builder_project(folder / "project"), folder / "a study"
    boxes = [(*xs, y, word) for y, line in WORDS.items() for word, xs in line.items()]
    for path in project.rglob("*.ias"):
        path.write_text(
            "".join(
                f"0 RECTANGLE\t{n}\t{left}\t{top}\t{right}\t{top + 40}\t{word}\n"
                for n, (left, right, top, word) in enumerate(boxes, 1)
            )
        )
    for path in project.rglob("*.wav"):
        samples, rate_hz = soundfile.read(path)
        samples[round(0.69 * rate_hz)] = 0.9
        soundfile.write(path, np.asarray(samples), rate_hz)
    eyespy.adopt(project, study)
    settings = study / "study.toml"
    text = re.sub(r"(?m)^\[answers\]\n", "", settings.read_text())
    settings.write_text(text + '\n[answers]\nmodel = "./absent"\n')
    assert len(Explorer(study).now.tables.sessions) == 2
    return study


@pytest.fixture
def known(known_once, tmp_path):
    return shutil.copytree(known_once, tmp_path / "a study")


class Client:
    def __init__(self, study):
        self.http = web_app(Explorer(study), "secret").test_client()

    def reply(self, path, method="GET", body=None, **query):
        return self.http.open(f"/secret/api/{path}", method=method, query_string=query, json=body)

    def get(self, path, **query):
        reply = self.reply(path, **query)
        assert reply.status_code == 200, reply.text
        return reply.json if reply.is_json else reply.data

    def decide(self, trial, alike=False, **change):
        body = {"trial": trial, "alike": alike, "change": change}
        return self.get("decisions", method="POST", body=body)


@pytest.fixture
def client(known):
    return Client(known)
