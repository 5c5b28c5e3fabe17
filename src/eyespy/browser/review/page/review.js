// The listener's way through the queue: keys, saving and undo.

import { Completion } from "./completion.js";
import { button, buttonFor, element, tell } from "./controls.js";
import { fillPanel, named, worded } from "./panel.js";
import { View } from "./view.js";

const SETTLING_MS = 250; // so soon after a save, a key was not meant for the next sound
const ARROWS = { ArrowLeft: [0, -5], ArrowRight: [0, 5], ArrowDown: [1, -5], ArrowUp: [1, 5] };

const field = element("typed").said;
const completion = new Completion(field, element("completions"));
const view = new View(element("view"), element("playhead"), edgesChanged);
const history = [];
const versions = new Map();
let study = null;
let position = -1;
let shown = null;
let started = false;
let failed = false;
/** What the page has just warned of. Doing the same again overrules the warning. */
let warned = null;

const same = (one, other) => String(one) === String(other);
const address = (key) => `answers/${key.map(encodeURIComponent).join("/")}`;
const busy = () => document.body.ariaBusy === "true";
const heard = () => shown && !shown.lost;
const moved = () => heard() && !same(view.edges, shown.edges_ms);
const unsaved = () => failed || moved() || (heard() && field.value.trim() !== "");

function edgesChanged(edges) {
  element("edges").value = edges ? `${edges.map(Math.round).join(" to ")} ms` : "no word marked";
  element("moved").textContent = moved() ? "not saved" : "";
  warned = null;
}

async function ask(path, options) {
  const reply = await fetch(path, options).catch(() => {
    throw new Error("eyespy review has stopped. Start it again, and open the address that it prints.");
  });
  if (!reply.ok) throw Object.assign(new Error(await reply.text()), { overtaken: reply.status === 409 });
  return reply.json();
}

/** Do one thing at a time. A key pressed meanwhile is dropped: it was not meant for the next answer. */
async function run(action) {
  if (busy()) return;
  document.body.ariaBusy = "true";
  try {
    await action();
  } catch (fault) {
    tell(fault.message, "fault");
  }
  document.body.ariaBusy = "false";
}

function count(key, done) {
  const { queue } = study;
  for (const entry of queue) if (same(entry.key, key)) entry.done = done;
  const nDone = queue.filter((entry) => entry.done).length;
  Object.assign(element("progress"), { max: queue.length || 1, value: queue.length ? nDone : 1 });
  element("count").textContent = `${nDone} of ${queue.length} checked`;
}

function clear() {
  view.stop();
  [shown, failed, warned, field.value] = [null, false, null, ""];
  element("edges").value = element("moved").textContent = "";
  element("answer").hidden = true;
}

async function fetched(key, word) {
  const reply = await ask(address(key) + (word === undefined ? "" : `?word=${word}`));
  return { ...reply, key };
}

async function present(next) {
  const at = study.queue.findIndex((entry) => same(entry.key, next.key));
  if (at >= 0) position = at;
  clear();
  shown = next;
  versions.set(String(shown.key), shown.version);
  const { spellings, keyed } = fillPanel(shown, study.lists[shown.task] ?? [], {
    // The second click of a double click would answer a sound that nobody has heard.
    choose: (choice, click) => click.detail > 1 || act(() => decide(choice)),
    showWord: (word) => act(() => leave(() => show(shown.key, word))),
    type: () => field.focus(),
  });
  [completion.words, shown.keyed] = [spellings, keyed];
  if (shown.lost) return;
  await view.load(shown);
  if (started) view.playAll();
}

const show = async (key, word) => present(await fetched(key, word));

/** Show the next entry that waits, passing over those that another tab has settled. */
async function showNext(saved = "") {
  const { queue } = study;
  for (const entry of [...queue.slice(position + 1), ...queue.slice(0, position + 1)]) {
    if (entry.done) continue;
    const next = await fetched(entry.key).catch((fault) => {
      clear();
      position = queue.indexOf(entry);
      throw new Error(`${saved} ${fault.message} Page Down goes on.`);
    });
    if (next.doubts?.length ?? !next.decision) return present(next);
    count(entry.key, true);
  }
  clear();
  position = queue.length;
  tell(`${saved} Nothing is left to check. Stop eyespy review with Ctrl+C, and run eyespy analyze.`, "prompt");
}

async function save({ key, word, wav_digest }, sent) {
  const body = JSON.stringify({ ...sent, word, wav_digest, version: versions.get(String(key)) });
  const reply = await ask(address(key), { method: "PUT", body }).catch(async (fault) => {
    if (fault.overtaken) await show(key, word);
    else failed = !sent.undone;
    fault.message = `Not saved. ${fault.message}`;
    throw fault;
  });
  if (reply.question) return reply;
  versions.set(String(key), reply.version);
  count(key, reply.done);
  return reply;
}

async function decide(choice) {
  if (typeof choice.answer === "string" && !view.marked) {
    if (!view.edges) view.markLoudest();
    field.blur();
    return tell("Move the edges to where the word starts and ends, then give the word again.", "prompt");
  }
  const [{ key, word, wav_digest, doubts }, edges_ms] = [shown, heard() ? view.edges : null];
  const reply = await save(shown, { ...choice, edges_ms, sure: warned === JSON.stringify(choice) });
  if (reply.question) {
    warned = JSON.stringify(choice);
    return tell(`Not saved yet. ${reply.question} If that is right, ${choice.typed ? "press Enter" : "give it"} again.`, "prompt");
  }
  history.push({ key, word, wav_digest, edges_ms, made: reply.made });
  const saved = `Saved ${named(key)}: ${worded(choice, shown)}.`;
  tell(saved);
  field.blur();
  // A listener who went to a word that was not in doubt is mending this recording, and stays in it.
  const nextWord = doubts && (doubts.includes(word) ? reply.next_word : reply.word);
  await (typeof nextWord === "number" ? show(key, nextWord) : showNext(saved));
  await new Promise((settled) => setTimeout(settled, SETTLING_MS));
}

/** Undo the last decision given on this page or, if there is none, the one in view. Its edges stay. */
async function undo() {
  const last = history.at(-1) ?? (shown?.decision && { ...shown, made: shown.decision.made });
  if (!last) return tell("Nothing to undo. Page Up leads to earlier answers.");
  await save(last, { undone: true, made: last.made }).catch((fault) => {
    if (fault.overtaken) history.pop();
    throw fault;
  });
  history.pop();
  await show(last.key, last.word);
  if (heard() && last.edges_ms) view.setEdges(last.edges_ms);
  tell(`Undid ${named(last.key)}.`);
}

/** Leaving work that is not saved takes a second, deliberate press. */
function leave(go) {
  if (unsaved() && warned !== "leave") {
    warned = "leave";
    const what = failed ? "The last decision is" : moved() ? "The edges are" : "The typed word is";
    return tell(`${what} not saved. Give the word to save, or repeat this to leave without saving.`, "fault");
  }
  tell("");
  return go();
}

function showPrevious() {
  const inQueue = !shown || same(study.queue[position]?.key, shown.key);
  const entry = study.queue[position - inQueue];
  return entry && show(entry.key);
}

function skip() {
  const word = shown?.doubts?.find((doubt) => doubt > shown.word);
  return word === undefined ? showNext() : show(shown.key, word);
}

/** The keyboard stays in the form until it has opened something: a slip there must never become a decision. */
async function openAsked(form) {
  const key = [form.session.value, Number(form.trial.value), form.prompt.value];
  await (form.word.value ? show([...key, "words"], form.word.value - 1) : show(key)).catch((fault) => {
    form.trial.focus();
    throw fault;
  });
  document.activeElement.blur();
}

function start() {
  started = true;
  view.audio.resume();
  if (shown) tell("");
  if (heard()) view.playAll();
}

function act(action) {
  if (!started && heard()) return run(start);
  if (!started) start();
  return run(action);
}

function onKey(event) {
  const { key, target } = event;
  if (key === "Escape") return document.activeElement.blur();
  if (target.closest("form") || (target.matches("button") && [" ", "Enter"].includes(key))) return;
  const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  const pressed = shortcut ? !event.altKey && key === "z" && buttonFor({ key: "Backspace" }) : buttonFor(event);
  const arrow = !shortcut && ARROWS[key];
  if (pressed || arrow) event.preventDefault();
  // A key that is held down would give its word to answers that nobody has heard.
  if (pressed && !event.repeat) pressed.click();
  if (arrow) act(() => heard() && view.nudge(arrow[0], arrow[1] * (event.shiftKey ? 10 : 1)));
  const spells = /^([\p{L}\p{N}]|Dead|Process)$/u.test(key);
  if (spells && !pressed && !shortcut && started && heard() && !shown.keyed && !busy()) field.focus();
}

function offerCommands(form) {
  const commands = [
    ["Play word", [" "], () => heard() && view.playWord()],
    ["Play all", ["Enter"], () => heard() && view.playAll()],
    ["Zoom", ["+", "="], () => heard() && view.toggleZoom()],
    ["Undo", ["Backspace"], () => leave(undo)],
    ["Previous", ["PageUp"], () => leave(showPrevious)],
    ["Skip", ["PageDown"], () => leave(skip)],
  ];
  element("commands").append(
    ...commands.map(([label, keys, action]) => button(label, keys, () => act(action))),
    button("Any answer", ["/"], () => (study.sessions.length > 1 ? form.session : form.trial).focus()),
  );
}

async function open() {
  const form = element("go");
  study = await ask("answers");
  element("study").textContent = `Review: ${study.study}`;
  element("banner").textContent = study.banner;
  offerCommands(form);
  element("typed").onsubmit = (event) => {
    event.preventDefault();
    act(() => decide({ answer: field.value.trim(), typed: true }));
  };
  form.session.append(...study.sessions.map((name) => new Option(name, name)));
  form.prompt.append(...Array.from({ length: study.prompts }, (_, n) => new Option(n + 1)));
  form.word.parentElement.hidden = !study.continuous;
  form.word.value = study.continuous ? 1 : "";
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!started) start();
    run(() => leave(() => openAsked(form)));
  };
  element("view").addEventListener("pointerup", () => started || start());
  addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
  count();
  tell("Press Space to turn the sound on and begin.", "prompt");
  await showNext();
}

document.body.ariaBusy = "false";
run(open);
