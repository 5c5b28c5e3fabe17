// One trial: its replay, its facts and its decisions.

import { ask, attempt, byId, cell, clamp, download, go, lastUpTo, make, onScreen, picture, request, savePicture, say, study } from "./common.js";
import { decisionItems } from "./decisions.js";
import { editing } from "./editing.js";
import { decoded, Player } from "./player.js";
import { composed, fileName, film } from "./saving.js";
import { Stage } from "./stage.js";
import { Traces } from "./traces.js";

/** These choices last from one trial to the next. */
const kept = { areas: true, path: true, fit: true };
let keptSpeed = 1;
/** Where the last trial was left. It is shown anew after each decision, which must not lose the place. */
let left = null;

export async function trialView(parameters) {
  const trial = await ask("trial", parameters), own = new URLSearchParams({ id: trial.id }), faults = [];
  for (const [name, text] of Object.entries(trial.samples)) {
    const letters = atob(text), bytes = new Uint8Array(letters.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
    trial.samples[name] = new Float32Array(bytes.buffer);
  }
  const pictures = new Map();
  const loading = trial.screens.map(async (row, number) => {
    row.number = number;
    if (!row.image) return;
    if (!pictures.has(row.image)) pictures.set(row.image, picture(`api/trial/picture/${number}?${own}`));
    row.picture = await pictures.get(row.image).catch(() => void faults.push(`${row.image} cannot be read.`));
  });
  const hearing = trial.sound && request("trial/sound", own)
    .then(async (reply) => ({ ...trial.sound, buffer: await decoded(await reply.arrayBuffer()) }))
    .catch((fault) => void faults.push(fault.message));
  const [sound] = await Promise.all([hearing, ...loading]);
  if (sound && !sound.is_placed) faults.push("The sound is not on the tracker's clock: it is shown from the onset.");
  return (main, signal) => {
    main.append(byId("trial").content.cloneNode(true));
    if (faults.length) say(faults[0], true);
    study.lastTrial = trial.id;
    describe(trial);
    replay(trial, sound, parameters, signal);
  };
}

function describe({ facts, place, n, decisions }) {
  const session = facts.session === "1" ? "" : `session ${facts.session}`;
  byId("name").textContent = [facts.participant, facts.task, session, `trial ${facts.trial}`].filter(Boolean).join(", ");
  byId("place").textContent = [facts.stimulus, facts.condition, place && `${place} of ${n}`].filter(Boolean).join(" · ");
  byId("flags").textContent = facts.flags ?? "";
  byId("decided").append(...decisionItems(decisions, false));
  const told = ["participant", "task", "session", "trial", "flags"];
  for (const [name, value] of Object.entries(facts)) {
    if (!told.includes(name)) byId("facts").append(make("dt", {}, name), make("dd", {}, cell(value)));
  }
}

function replay(trial, sound, parameters, signal) {
  const { time_ms } = trial.samples, { hash } = location;
  const soundEndMs = sound ? sound.start_ms + 1000 * sound.buffer.duration * sound.speed : 0;
  const fromMs = Math.floor(Math.min(0, time_ms[0] ?? 0));
  const untilMs = Math.ceil(Math.max(trial.end_ms ?? 0, time_ms.at(-1) ?? 0, soundEndMs, 200));
  const player = Object.assign(new Player(fromMs, untilMs, 0), { sound, speed: keptSpeed });
  const stage = Object.assign(new Stage(byId("stage"), trial), { options: kept });
  const traces = new Traces(byId("traces"), trial, player);
  const [scrub, time, speed, playLabel] = [byId("scrub"), byId("time"), byId("speed"), byId("play").firstChild];
  // Until it is played, a trial shows its main screen with the whole scanpath.
  let isWhole = true, filming = null, frame = 0;
  if (left?.hash === location.hash) {
    [isWhole, stage.window] = [left.isWhole, left.window];
    player.seek(left.ms);
    traces.showFrom(left.fromMs, left.spanMs);
  }

  function draw() {
    cancelAnimationFrame(frame);
    if (signal.aborted) return;
    const { ms } = player;
    if (ms >= untilMs) player.pause();
    if (player.isPlaying) traces.follow(ms);
    stage.draw(isWhole ? trial.still_ms : ms, isWhole);
    if (traces.canvas.clientHeight) traces.draw(ms);
    [scrub.value, time.value] = [ms, `${Math.round(ms).toLocaleString("en")} ms`];
    playLabel.textContent = player.isPlaying ? "Pause" : "Play";
    if (player.isPlaying) frame = requestAnimationFrame(draw);
  }

  function seek(ms) {
    isWhole = false;
    player.seek(ms);
    traces.follow(player.ms);
    draw();
  }

  async function play() {
    const card = await player.wake();
    if (signal.aborted) return;
    if (sound && !card) say("This computer plays no sound, so the replay is silent.", true);
    if (isWhole || player.ms >= untilMs) player.seek(fromMs);
    isWhole = false;
    traces.makeReadable(player.ms);
    player.play();
    draw();
  }

  /** Save the time that the traces show, at the speed that is set. */
  async function saveVideo() {
    const { fromMs: firstMs, spanMs } = traces, { speed: pace } = player, seconds = spanMs / pace / 1000;
    const paint = (s, sheet) => {
      seek(firstMs + 1000 * pace * s);
      return composed(stage.canvas, traces.canvas, sheet);
    };
    const main = byId("view"), focused = document.activeElement;
    [filming, main.inert] = [new AbortController(), true];
    player.pause();
    traces.makeReadable(firstMs);
    try {
      const voice = byId("voiced").checked && await player.rendered(firstMs, seconds);
      download(await film(seconds, paint, voice, filming.signal), fileName(trial, "mp4"));
    } finally {
      [filming, main.inert] = [null, false];
      focused.focus();
      traces.showFrom(firstMs, spanMs);
      draw();
    }
  }

  function toggle() {
    if (!player.isPlaying) return attempt(play);
    player.pause();
    draw();
  }

  function overview() {
    player.pause();
    [isWhole, stage.window] = [true, null];
    traces.showFrom(fromMs, untilMs - fromMs);
    draw();
  }

  function zoom(factor, aroundMs = player.ms) {
    traces.zoom(factor, aroundMs);
    draw();
  }

  function zoomScreen(factor) {
    stage.zoom(factor, isWhole ? null : stage.placeAt(player.ms));
    draw();
  }

  function toFixation(ms) {
    stage.follow(stage.placeAt(ms));
    seek(ms);
  }

  const startsMs = trial.fixations.map((each) => each.trial_ms);
  const editor = editing(trial, stage, draw, () => (isWhole ? -1 : lastUpTo(startsMs, player.ms)), signal);
  const cancelVideo = () => filming?.abort(new Error("The video was not saved."));
  const step = (id) => id && editor.mayLeave() && go("trial", parameters, { id });
  const actions = {
    previous: () => step(trial.previous),
    next: () => step(trial.next),
    play: toggle,
    whole: overview,
    "zoom-in": () => zoom(2),
    "zoom-out": () => zoom(0.5),
    picture: () => editor.close() && attempt(() => savePicture(composed(stage.canvas, traces.canvas), fileName(trial, "png"))),
    video: () => editor.close() && attempt(saveVideo),
  };
  const keys = {
    " ": toggle, p: actions.previous, n: actions.next, w: overview,
    "+": actions["zoom-in"], "=": actions["zoom-in"], "-": actions["zoom-out"],
    x: () => editor.open("exclude"), a: () => editor.open("area"), s: () => editor.open("shift"), l: () => editor.open("line"),
    t: () => editor.mayLeave() && go("trials", parameters, { id: null }),
    arrowleft: (event) => seek(player.ms - (event.shiftKey ? 500 : 20)),
    arrowright: (event) => seek(player.ms + (event.shiftKey ? 500 : 20)),
    home: () => seek(fromMs),
    end: () => seek(untilMs),
    z: (event) => zoomScreen(event.shiftKey ? 1 / 1.5 : 1.5),
    ",": () => toFixation(startsMs.findLast((ms) => ms < player.ms) ?? fromMs),
    ".": () => toFixation(startsMs.find((ms) => ms > player.ms) ?? untilMs),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  addEventListener("keydown", (event) => {
    if (filming) return event.key === "Escape" && cancelVideo();
    if (event.key === "Escape") return byId("edit").reset();
    const isTyping = event.target.closest("form, input[type=number]");
    const isTicking = event.key === " " && event.target.matches("[type=checkbox]");
    const action = keys[event.key.toLowerCase()];
    if (!action || isTyping || isTicking || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  }, { signal });

  Object.assign(scrub, { min: fromMs, max: untilMs, oninput: () => seek(scrub.valueAsNumber) });
  speed.value = keptSpeed;
  speed.onkeydown = (event) => {
    if (!["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    byId("play").focus();
  };
  speed.onchange = () => {
    speed.value = player.speed = keptSpeed = clamp(speed.valueAsNumber || 1, +speed.min, +speed.max);
    player.seek(player.ms);
  };
  for (const [name, id] of Object.entries({ areas: "show-areas", path: "show-path", fit: "fit" })) {
    byId(id).checked = kept[name];
    byId(id).onchange = ({ target }) => {
      kept[name] = target.checked;
      if (name === "fit") stage.window = null;
      draw();
    };
  }
  byId("previous").disabled = !trial.previous;
  byId("next").disabled = !trial.next;
  byId("voiced").parentNode.hidden = !sound;
  traces.canvas.onpointerdown = traces.canvas.onpointermove = (event) => {
    if (event.buttons === 1) seek(traces.msAt(event.offsetX));
  };
  traces.canvas.onwheel = (event) => {
    event.preventDefault();
    zoom(1.3 ** -Math.sign(event.deltaY), traces.msAt(event.offsetX));
  };
  stage.canvas.onwheel = (event) => {
    event.preventDefault();
    stage.zoom(1.3 ** -Math.sign(event.deltaY), onScreen(stage.fit, event));
    draw();
  };
  addEventListener("resize", draw, { signal });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw, { signal });
  signal.onabort = () => {
    player.pause();
    cancelVideo();
    left = location.hash === hash ? { hash, isWhole, window: stage.window, ms: player.ms, fromMs: traces.fromMs, spanMs: traces.spanMs } : null;
  };
  draw();
}
