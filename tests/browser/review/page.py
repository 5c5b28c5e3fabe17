"""The review page as a listener works it, and what it leaves on the disk."""

from contextlib import contextmanager
from threading import Thread

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait
from werkzeug.serving import make_server

from eyespy.browser.review.desk import Desk
from eyespy.browser.review.web import web_app
from eyespy.pipeline.steps import study_tables
from eyespy.study import journal
from eyespy.study.folder import Study

IDLE = """
const done = arguments[0], check = () =>
  document.body.ariaBusy === "false" ? done() : setTimeout(check, 5);
check();
"""


@contextmanager
def served(study, sample_percent=3):
    """Yield the page's address. A thread starts seconds sooner than the command does."""
    server = make_server("127.0.0.1", 0, web_app(Desk(study, sample_percent), "s"), threaded=True)
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}/s/"
    finally:
        server.shutdown()


def saved(study, *fields, name="answers"):
    """Return those fields of every line that has reached the disk."""
    entries = [e for path in study.glob(f"review/*/{name}.jsonl") for e in journal.read(path)]
    return [tuple(entry[field] for field in fields) for entry in entries]


def table(study, name):
    """Return a result as the next analysis gives it, with None for what is missing."""
    rows = study_tables(Study.open(study), jobs=1).table(name)
    return rows.astype(object).where(rows.notna(), None)


class Page:
    def __init__(self, browser, url):
        self.browser = browser
        browser.get(url)
        self.wait(lambda: self.text("count"))
        self.press(" ")

    def wait(self, until=lambda: True):
        WebDriverWait(self.browser, 60, 0.03).until(lambda _: until())
        self.browser.execute_async_script(IDLE)

    def text(self, name):
        script = "return document.getElementById(arguments[0]).innerText"
        return self.browser.execute_script(script, name)

    def press(self, *keys):
        for key in keys:
            webdriver.ActionChains(self.browser).send_keys(key).perform()
            self.wait()

    def send(self, **event):
        """Press a key as another layout, or a finger that stays on it, would."""
        script = "document.body.dispatchEvent(new KeyboardEvent('keydown', arguments[0]))"
        self.browser.execute_script(script, event | {"bubbles": True})
        self.wait()

    def go_to(self, key):
        who, trial, prompt = key
        form = "Object.assign(go.elements[arguments[0]], {value: arguments[1]})"
        for field in (("session", who), ("trial", trial), ("prompt", prompt)):
            self.browser.execute_script(form, *field)
        self.browser.find_element(By.NAME, "trial").send_keys(Keys.ENTER)
        self.wait()
        assert self.key == key

    @property
    def holds_back(self):
        """Whether the browser would ask before closing the page."""
        script = "return !dispatchEvent(new Event('beforeunload', {cancelable: true}))"
        return self.browser.execute_script(script)

    @property
    def key(self):
        who, trial, prompt, *_ = self.text("place").split(", ")
        return who, int(trial.split()[1]), int(prompt.split()[1])

    @property
    def edges_ms(self):
        start, _, end, _ = self.text("edges").split()
        return int(start), int(end)

    def drag(self, from_ms, to_ms, span_ms):
        """Drag along a view that spans ``span_ms``, and return the milliseconds in a pixel."""
        view = self.browser.find_element(By.ID, "view")
        ms_per_px = (span_ms[1] - span_ms[0]) / view.size["width"]
        from_px, to_px = (round((ms - sum(span_ms) / 2) / ms_per_px) for ms in (from_ms, to_ms))
        mouse = webdriver.ActionChains(self.browser, duration=0)
        mouse.move_to_element_with_offset(view, from_px, 0).click_and_hold()
        mouse.move_to_element_with_offset(view, to_px, 0).release().perform()
        return ms_per_px
