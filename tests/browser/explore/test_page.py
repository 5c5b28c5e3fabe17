"""The page in real browsers, and what reaches the disk."""

import base64
import io
import shlex
import shutil
import threading

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait
from werkzeug.serving import make_server

from eyespy.browser.explore.explorer import Explorer
from eyespy.browser.explore.web import web_app
from eyespy.cli.app import main
from eyespy.study import journal
from tests.browser.browser import console_faults, firefox, serving

FRAME_MS, VIDEO_FRAME_MS = 1000 / 60, 1000 / 30
# Keeps what the page would download, and asks of each started sound when its click is due.
SPY = """
const blobAddress = URL.createObjectURL, { start } = AudioBufferSourceNode.prototype;
URL.createObjectURL = (blob) => blobAddress(window.saved = blob);
const { click } = HTMLAnchorElement.prototype;
HTMLAnchorElement.prototype.click = function () { if (!this.download) click.call(this); };
AudioBufferSourceNode.prototype.start = function (whenS, intoS) {
  const values = this.buffer.getChannelData(0), rate = this.playbackRate.value;
  const clickS = values.indexOf(values.reduce((a, b) => Math.max(a, b))) / this.buffer.sampleRate;
  window.sounding = { card: this.context, rate, whenS, clickDueS: whenS + (clickS - intoS) / rate };
  start.call(this, whenS, intoS);
};
"""
# For some frames: the trial's time by the sound alone, the time that was drawn, and the mark's x.
WATCH = """
const [done] = arguments, frames = [], nextFrame = requestAnimationFrame;
const scrub = document.getElementById("scrub"), stage = document.getElementById("stage");
window.requestAnimationFrame = (draw) => nextFrame(() => {
  const { card, rate, whenS, clickDueS } = sounding, out = card.getOutputTimestamp();
  const heardS = out.contextTime + (performance.now() - out.performanceTime) / 1000;
  draw();
  if (out.contextTime > whenS)
    frames.push([600 + 1000 * rate * (heardS - clickDueS), +scrub.value, stage.dataset.gaze]);
  if (frames.length < 8) return;
  window.requestAnimationFrame = nextFrame;
  done(frames);
});
"""
# A video's length in ms, and its frames at some moments.
PLAY_BACK = """
const [times_ms, done] = arguments, video = document.querySelector("video"), frames = [];
(async () => {
  if (!video.readyState) await new Promise((go) => (video.onloadedmetadata = go));
  const size = { width: video.videoWidth, height: video.videoHeight };
  const canvas = Object.assign(document.createElement("canvas"), size);
  for (const ms of times_ms) {
    await new Promise((onseeked) => Object.assign(video, { onseeked, currentTime: ms / 1000 }));
    canvas.getContext("2d").drawImage(video, 0, 0);
    frames.push(canvas.toDataURL().split(",")[1]);
  }
  done([1000 * video.duration, frames]);
})();
"""
LOUDEST = """
const [text, done] = arguments, bytes = Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
new OfflineAudioContext(1, 1, 48000).decodeAudioData(bytes.buffer).then((sound) => {
  const values = sound.getChannelData(0);
  done(values.indexOf(values.reduce((a, b) => Math.max(a, b))) / 48);
});
"""
# A second with a tone of 130 Hz from 300 to 700 ms, at another pace.
STRETCH = """
const [pace, done] = arguments, sound = new AudioBuffer({ length: 16000, sampleRate: 16000 });
const values = sound.getChannelData(0);
for (let at = 4800; at < 11200; at++) values[at] = Math.sin((2 * Math.PI * 130 * at) / 16000);
import(new URL("stretch.js", location)).then(({ stretched }) =>
  done([...stretched(sound, pace).getChannelData(0)]));
"""


class Page:
    def __init__(self, browser, url):
        self.browser = browser
        browser.get(url)
        self.wait(lambda: self.text("#view"))
        browser.execute_script(SPY)

    def wait(self, until=lambda: True):
        idle = "return document.body.ariaBusy === 'false'"
        WebDriverWait(self.browser, 60, 0.03).until(lambda b: b.execute_script(idle) and until())

    def expect(self, selector, words):
        self.wait(lambda: words in self.text(selector))

    def text(self, selector):
        script = "return document.querySelector(arguments[0])?.textContent ?? ''"
        return self.browser.execute_script(script, selector)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def picture(self, selector):
        script = "return document.querySelector(arguments[0]).toDataURL()"
        return self.browser.execute_script(script, selector)

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()
        self.wait()

    def saved(self):
        """Return the next download."""
        self.wait(lambda: self.browser.execute_script("return Boolean(window.saved)"))
        address = self.browser.execute_async_script(
            "const reader = new FileReader();"
            "reader.onload = () => { saved = null; arguments[0](reader.result); };"
            "reader.readAsDataURL(saved);"
        )
        return base64.b64decode(address.rpartition(",")[2])


@pytest.fixture
def url(known):
    server = make_server("127.0.0.1", 0, web_app(Explorer(known), "secret"), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield f"http://127.0.0.1:{server.port}/secret/"
    server.shutdown()


def changes(study, participant):
    return [entry["change"] for entry in journal.read(study / f"review/{participant}/trials.jsonl")]


def test_from_the_table_to_a_decision_and_its_undoing_by_keyboard(browser, url, known):
    page = Page(browser, url)
    page.find("#trials-typed").send_keys("relation=B", Keys.ENTER)
    page.expect("#count", "2 trials")
    page.find("#sort-participant").send_keys(Keys.ENTER)
    page.expect("#sort-participant", "▲")
    page.press(Keys.ENTER)
    page.expect("#sort-participant", "▼")
    page.press(Keys.TAB, Keys.ENTER)
    page.expect("#name", "s2, adopted, trial 2")
    page.press("n")
    page.expect("#name", "s1, adopted, trial 2")
    page.press("x", "<i>nap</i>")
    page.find("#previous").send_keys(Keys.ENTER)
    page.expect("#notice", "not saved")
    page.find("[name=reason]").send_keys(Keys.ENTER)
    page.expect("#decided", "Excluded: <i>nap</i>")
    assert changes(known, "s1") == [{"kind": "exclude", "reason": "<i>nap</i>"}]
    browser.refresh()
    page.expect("#flags", "excluded")
    browser.back()
    page.expect("#name", "s2, adopted, trial 2")
    page.find("#to-decisions").send_keys(Keys.ENTER)
    page.expect("h2", "1 decision")
    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    page.expect("h2", "0 decisions")
    assert [change["kind"] for change in changes(known, "s1")] == ["exclude", "undo"]
    assert console_faults(browser) == []


def test_a_drawn_area_a_shift_and_a_mended_line_reach_the_disk(browser, url, known):
    page = Page(browser, f"{url}#trial?id=s1/adopted/1")
    page.find("#fit").click()
    page.press("z", "z")
    webdriver.ActionChains(browser).key_down(Keys.SHIFT).send_keys("z").key_up(Keys.SHIFT).perform()
    page.press("a", Keys.TAB, "spot")
    stage = page.find("#stage")
    scale = 1.5 * 1.3 * min(stage.size["width"] / 1024, stage.size["height"] / 768)
    wheel = ScrollOrigin.from_element(stage)
    webdriver.ActionChains(browser).scroll_from_origin(wheel, 0, -10).perform()
    mouse = webdriver.ActionChains(browser, duration=0).move_to_element(stage)
    mouse.click_and_hold().move_by_offset(40, 20).release().perform()
    page.find("[name=alike]").click()
    page.press(Keys.ENTER)
    page.expect("#decided", "Area spot")
    page.press("s", Keys.ENTER)
    page.expect("#notice", "Nothing is changed")
    page.press("99999", Keys.ENTER)
    page.expect("#notice", "Not saved")
    console_faults(browser)  # the refusal is logged
    page.press(*[Keys.BACKSPACE] * 5, "-12", Keys.ENTER)
    page.expect("#decided", "x -12")
    page.press(".", ".", "l", Keys.TAB, Keys.TAB, "2", Keys.ENTER)
    page.expect("#decided", "line 2")
    assert page.text("#time") == "450 ms"
    page.press("a", Keys.DOWN)
    mouse.move_to_element(page.find("#stage")).click_and_hold().move_by_offset(-9, 0).release()
    mouse.send_keys(Keys.ENTER).perform()
    page.expect("#decided", "Area We moved")
    area, shift, line = changes(known, "s1")
    corners_px = [512, 384, 512 + 40 / scale, 384 + 20 / scale]
    assert area["box_px"] == pytest.approx(corners_px, abs=2 / scale)
    assert (shift["x_px"], shift["y_px"], line["starts_tracker_ms"]) == (-12, 0, [110_550])
    assert changes(known, "s2") == []
    assert console_faults(browser) == []


def test_maps_from_menus_are_compared_saved_and_traced_to_trials(browser, url, known):
    page = Page(browser, f"{url}#maps")
    page.find("[id='where-stimulus=']").send_keys(Keys.DOWN)
    page.expect("#where-summary", "4 fixations in 2 trials")
    assert "--where stimulus=" in page.text("#where-command")
    page.find("#where-count-png").send_keys(Keys.ENTER)
    main(shlex.split(page.text("#where-command").replace("\\", "/"))[1:])
    assert page.saved() == next(known.glob("maps/**/*_count.png")).read_bytes()
    full = page.picture("#where-count")
    page.find("#pale").send_keys(" ")
    page.wait(lambda: "pale" in page.find("#to-maps").get_attribute("href"))
    assert page.picture("#where-count") != full
    page.find("#compare").send_keys(" ")
    page.expect("#versus-summary", "4 fixations")
    page.find("#versus-typed").send_keys("trial_ms>300", Keys.ENTER)
    page.expect("#versus-summary", "2 fixations")
    assert page.find("#difference").is_displayed()
    page.find("#versus-add").send_keys(Keys.ENTER)
    page.expect("#notice", "selections.csv")
    assert ">300" in (known / "selections.csv").read_text()
    page.find("#versus-duration").send_keys(Keys.RIGHT, Keys.RIGHT, Keys.ENTER)
    page.expect("#count", "2 trials")
    page.find("#near tbody a").send_keys(Keys.ENTER)
    page.expect("#place", "1 of 2")
    assert console_faults(browser) == []


def played_back(browser, video, times_ms, folder):
    """Return a video's length in ms, and its frames at those moments, as the browser plays it."""
    source = f"data:video/mp4;base64,{base64.b64encode(video).decode()}"
    (folder / "player.html").write_text(f"<video muted preload=auto src='{source}'></video>")
    browser.get((folder / "player.html").as_uri())
    length_ms, frames = browser.execute_async_script(PLAY_BACK, times_ms)
    return length_ms, [rgb(base64.b64decode(frame)) for frame in frames]


def rgb(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int)


def playhead_px(picture):
    """Return the column of the orange line across the traces."""
    lanes = picture[-150:-50]
    return (lanes[..., 0] - lanes[..., 2]).mean(axis=0).argmax()


def test_a_trial_is_saved_as_a_picture_and_as_a_video_that_is_silent_unless_asked(
    browser, url, tmp_path
):
    page = Page(browser, f"{url}#trial?id=s1/adopted/2")
    from_ms, until_ms = (float(page.find("#scrub").get_attribute(end)) for end in ("min", "max"))
    page.press(".", ".")
    page.expect("#time", "450 ms")
    page.find("#picture").click()
    picture = rgb(page.saved())
    assert (picture == 100).all(axis=2).sum() > 10_000  # the stimulus
    page.find("#voiced").click()
    page.find("#video").click()
    voiced = page.saved()
    page.find("#voiced").click()
    page.find("#speed").send_keys(Keys.END, Keys.BACKSPACE, "2", Keys.ENTER)
    page.find("#video").click()
    silent = page.saved()
    assert (silent.count(b"hdlr"), voiced.count(b"hdlr")) == (1, 2)  # one for each track
    click_ms = browser.execute_async_script(LOUDEST, base64.b64encode(voiced).decode())
    assert click_ms == pytest.approx(600 - from_ms, abs=VIDEO_FRAME_MS)
    frame_px = 2 * VIDEO_FRAME_MS * picture.shape[1] / (until_ms - from_ms)
    for speed, video in ((1, voiced), (2, silent)):
        length_ms, (frame,) = played_back(browser, video, [(450 - from_ms) / speed], tmp_path)
        assert length_ms == pytest.approx((until_ms - from_ms) / speed, abs=2 * VIDEO_FRAME_MS)
        assert playhead_px(frame) == pytest.approx(playhead_px(picture), abs=frame_px)
        assert np.abs(frame[:300, :800] - picture[:300, :800]).mean() < 8


def test_a_voice_keeps_its_pitch_and_its_moments_at_another_speed(browser, url):
    Page(browser, url)
    for pace in (0.25, 0.7, 2):
        sound = np.array(browser.execute_async_script(STRETCH, pace))
        assert len(sound) == pytest.approx(16_000 / pace, abs=1)
        assert np.abs(np.fft.rfft(sound)).argmax() * 16_000 / len(sound) == pytest.approx(
            130, abs=2
        )
        loud_ms = np.flatnonzero(np.abs(sound) > 0.5) * pace / 16
        assert loud_ms[[0, -1]] == pytest.approx([300, 700], abs=FRAME_MS)


def require_gaze_with_the_sound(browser, url, study):
    page = Page(browser, f"{url}#trial?id=s1/adopted/1")
    samples = Explorer(study).now.tables.sessions[0].gaze.table("samples")
    x_px = samples[samples["trial"] == 1].set_index("trial_ms")["x_px"]
    page.find("#speed").send_keys(Keys.END, Keys.BACKSPACE, "0.05", Keys.ENTER)
    page.press(" ")
    for seeking in ([], ["."], [Keys.RIGHT] * 9, [Keys.LEFT]):
        page.press(*seeking)
        frames = browser.execute_async_script(WATCH)
        # A frame in which this process was kept waiting says nothing of the page.
        assert sorted(abs(heard - drawn) / 0.05 for heard, drawn, _ in frames)[5] < FRAME_MS
        for _, drawn_ms, gaze in (frame for frame in frames if frame[2]):
            assert float(gaze.split()[0]) in set(x_px[drawn_ms - 2.5 : drawn_ms + 0.01])
    assert any(gaze for *_, gaze in frames)


def test_the_commands_page_keeps_gaze_with_the_sound_also_after_a_seek(chromium, known):
    with serving(known, verb="explore") as url:
        require_gaze_with_the_sound(chromium, url, known)
        chromium.get("about:blank")


@pytest.mark.realtime
@pytest.mark.usefixtures("pulse")
def test_firefox_keeps_gaze_with_the_sound(url, known):
    """It needs a sound card from its start, so the shared one will not do."""
    if not shutil.which("geckodriver"):
        pytest.skip("needs Mozilla's geckodriver on the PATH")
    with firefox() as browser:
        require_gaze_with_the_sound(browser, url, known)
