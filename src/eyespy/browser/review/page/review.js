// The listener's way through the queue: keys, saving and undo.

import { View } from "./view.js";

const element = (id) => document.getElementById(id);
const view = new View(element("view"), element("playhead"), (edges) => {
  element("edges").value = edges ? `${edges.map(Math.round).join(" to ")} ms` : "no word marked";
});
const actions = new Map();
const history = [];
let queue = [];
let position = -1;
let shown = null;
let started = false;
let unsaved = false;

const same = (one, other) => String(one) === String(other);
const named = ([who, trial, prompt]) => `${who}, trial ${trial}, answer ${prompt}`;
const worded = (decision) => (decision.answer === "" ? "speech" : decision.answer ?? "no answer");
const address = (key) => `answers/${key.map(encodeURIComponent).join("/")}`;

function tell(text, kind = "") {
  Object.assign(element("notice"), { textContent: text, className: kind });
}

async function ask(path, options) {
  const reply = await fetch(path, options).catch(() => {
    throw new Error("eyespy review has stopped. Start it again, and open the address that it prints.");
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

/** Do one thing at a time. A key pressed meanwhile is dropped: it was not meant for the next answer. */
async function run(action) {
  if (document.body.ariaBusy === "true") return;
  document.body.ariaBusy = "true";
  try {
    await action();
  } catch (fault) {
    tell(fault.message, "fault");
  }
  document.body.ariaBusy = "false";
}

function count() {
  const done = queue.filter((entry) => entry.done).length;
  Object.assign(element("progress"), { max: queue.length || 1, value: queue.length ? done : 1 });
  element("count").textContent = `${done} of ${queue.length} checked`;
}

function clear() {
  view.stop();
  shown = null;
  element("answer").hidden = true;
}

async function show(key) {
  const at = queue.findIndex((entry) => same(entry.key, key));
  if (at >= 0) position = at;
  let answer;
  try {
    answer = await ask(address(key));
  } catch (fault) {
    clear();
    throw new Error(`${fault.message} Page Down goes on.`);
  }
  element("answer").hidden = false;
  element("answer").className = answer.listed ? "listed" : "timed";
  element("typed").reset();
  element("cue").textContent = answer.cue;
  await view.load(answer);
  shown = { key, listed: answer.listed, wav_digest: answer.wav_digest, decision: answer.decision };
  element("place").textContent = named(key);
  element("decision").textContent = [
    answer.decision && `Saved as: ${worded(answer.decision)}`,
    answer.problem && `The recording is ${answer.problem}`,
  ].filter(Boolean).join(". ");
  if (started) view.playAll();
}

async function showNext() {
  const ahead = [...queue.slice(position + 1), ...queue.slice(0, position + 1)];
  const next = ahead.find((entry) => !entry.done);
  if (next) return show(next.key);
  clear();
  position = queue.length;
  tell("Nothing is left to check. Stop eyespy review with Ctrl+C, and run eyespy analyze.", "prompt");
}

/** Save a decision, or take one back if it is null. */
async function save({ key, wav_digest }, decision) {
  const body = JSON.stringify({ wav_digest, ...(decision ?? { answer: null, undone: true }) });
  try {
    await ask(address(key), { method: "PUT", body });
  } catch (fault) {
    unsaved = true;
    throw new Error(`Not saved. ${fault.message} Press the key again to retry.`);
  }
  unsaved = false;
  for (const entry of queue) if (same(entry.key, key)) entry.done = Boolean(decision);
  count();
}

async function decide(answer) {
  if (answer !== null && shown.listed && answer === "") return; // the key of a hidden button
  if (answer !== null && !view.marked) {
    if (!view.edges) view.markLoudest();
    return tell("Move the edges to where the word starts and ends, then press its key again.", "prompt");
  }
  await save(shown, { answer, edges_ms: view.edges });
  history.push(shown);
  tell(`Saved ${named(shown.key)}: ${worded({ answer })}`);
  await showNext();
}

/** Undo the last decision given on this page or, if there is none, the one in view. */
async function undo() {
  const last = history.at(-1) ?? (shown?.decision && { ...shown, decision: null });
  if (!last) return tell("Nothing to undo. Page Up leads to earlier answers.");
  await save(last, last.decision);
  history.pop();
  tell(`Undid ${named(last.key)}`);
  await show(last.key);
}

/** Leaving an answer whose decision failed to save takes a second, deliberate press. */
function leave(go) {
  if (unsaved) {
    unsaved = false;
    return tell("The last decision is not saved. Give it again, or repeat this to leave it.", "fault");
  }
  tell("");
  return go();
}

function showPrevious() {
  const inQueue = !shown || same(queue[position]?.key, shown.key);
  const entry = queue[position - inQueue];
  return entry && show(entry.key);
}

function start() {
  started = true;
  view.audio.resume();
  if (!shown) return;
  tell("");
  view.playAll();
}

function act(action) {
  if (!started && shown) return run(start);
  if (!started) start();
  return run(action);
}

function offer(parent, label, keys, action) {
  for (const key of keys) actions.set(key, action);
  const button = Object.assign(document.createElement("button"), { textContent: label });
  const name = { " ": "Space" }[keys[0]] ?? keys[0]?.replace(/^[A-Z]$/, "Shift+$&");
  if (name && name !== label) {
    button.append(Object.assign(document.createElement("kbd"), { textContent: name }));
  }
  // A clicked button must not keep the focus, or Space would press it again.
  button.onmousedown = (event) => event.preventDefault();
  button.onclick = () => act(action);
  element(parent).append(button);
  return button;
}

/** Name a key whatever the layout and Caps Lock: a digit, a letter (capital with Shift) or other. */
function keyName({ key, code, shiftKey }) {
  if (code.startsWith("Digit") && !shiftKey) return code.at(-1);
  const letter = /^[a-z]$/i.test(key) ? key : /^\p{L}$/u.test(key) && code.match(/^Key(.)$/)?.[1];
  if (!letter) return key;
  return shiftKey ? letter.toUpperCase() : letter.toLowerCase();
}

function onKey(event) {
  const key = keyName(event);
  if (key === "Escape") return document.activeElement.blur();
  if (event.target.closest("form") || event.altKey) return;
  if (event.target.matches("button") && [" ", "Enter"].includes(key)) return;
  const arrow = { ArrowLeft: [0, -5], ArrowRight: [0, 5], ArrowDown: [1, -5], ArrowUp: [1, 5] }[key];
  let action = actions.get(key) ?? actions.get(key.toLowerCase());
  if (arrow) action = () => shown && view.nudge(arrow[0], arrow[1] * (event.shiftKey ? 10 : 1));
  if (event.ctrlKey || event.metaKey) action = key === "z" && undo;
  if (!action) return;
  event.preventDefault();
  // A key that is held down would give its word to answers that nobody has heard.
  if (arrow || !event.repeat) act(action);
}

async function open() {
  const study = await ask("answers");
  const form = element("go");
  queue = study.queue;
  element("study").textContent = `Review: ${study.study}`;
  element("banner").textContent = study.banner;
  for (const { answer, key } of study.words) {
    offer("words", answer, key ? [key] : [], () => shown?.listed && decide(answer)).className = "if-listed";
  }
  offer("words", "Speech", ["."], () => shown && decide("")).className = "if-timed";
  offer("words", "No answer", ["-", "Delete"], () => shown && decide(null));
  offer("commands", "Play word", [" "], () => shown && view.playWord());
  offer("commands", "Play all", ["Enter"], () => shown && view.playAll());
  offer("commands", "Zoom", ["+", "="], () => shown && view.toggleZoom());
  offer("commands", "Undo", ["Backspace"], undo);
  offer("commands", "Previous", ["PageUp"], () => leave(showPrevious));
  offer("commands", "Skip", ["PageDown"], () => leave(showNext));
  offer("commands", "Any answer", ["/"], () => form.session.focus());
  const typed = element("typed");
  offer("words", "Type the word", [","], () => typed.said.focus()).className = "if-timed";
  typed.onsubmit = (event) => {
    event.preventDefault();
    document.activeElement.blur();
    act(() => shown && decide(typed.said.value.trim()));
  };
  form.session.append(...study.sessions.map((name) => new Option(name, name)));
  form.prompt.append(...Array.from({ length: study.prompts }, (_, n) => new Option(n + 1)));
  form.onsubmit = (event) => {
    event.preventDefault();
    document.activeElement.blur();
    if (!started) start();
    run(() => leave(() => show([form.session.value, form.trial.valueAsNumber, form.prompt.value])));
  };
  element("view").addEventListener("pointerup", () => started || start());
  addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  count();
  tell("Press Space to turn the sound on and begin.", "prompt");
  await showNext();
}

document.body.ariaBusy = "false";
run(open);
