// What every view uses: elements, the address, the server and the notice.

export const byId = (id) => document.getElementById(id);
export const study = {};

/** Children that are strings become text, so nothing from a study is ever read as markup. */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const button = (text, action, more = {}) =>
  make("button", { type: "button", onclick: () => attempt(action), ...more }, text);

/** Return the parameters with these in place of their namesakes. A list repeats its name. */
export function withParameters(parameters, changes) {
  const result = new URLSearchParams(parameters);
  for (const [name, values] of Object.entries(changes)) {
    result.delete(name);
    for (const value of [values ?? []].flat()) result.append(name, value);
  }
  return result;
}

export const address = (view, parameters = "", changes = {}) => `#${view}?${withParameters(parameters, changes)}`;

export function go(view, parameters, changes) {
  location.hash = address(view, parameters, changes);
}

export async function request(path, parameters = "", options = {}) {
  const reply = await fetch(`api/${path}?${new URLSearchParams(parameters)}`, options).catch(() => {
    throw new Error("The explorer has stopped. Start 'eyespy explore' again, and open the new address.");
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply;
}

export const ask = async (...what) => (await request(...what)).json();

const known = new Map();

/** Ask only once, until a decision has everything forgotten. */
export async function recall(path, parameters) {
  const key = `${path}?${new URLSearchParams(parameters)}`;
  if (!known.has(key)) known.set(key, await ask(path, parameters));
  return known.get(key);
}

export const forget = () => known.clear();

/** Return sentences folded under their count. */
export const notes = (texts, about, className) => texts.length > 0 && make("details", {},
  make("summary", { className }, `${count(texts.length, "note")} on ${about}`), texts.map((text) => make("p", {}, text)));

export function say(text, isFault = false) {
  Object.assign(byId("notice"), { textContent: text, className: isFault ? "fault" : "" });
}

let nBusy = 0;

/** Do something that may take time, and show its fault if it fails. */
export async function attempt(action) {
  document.body.ariaBusy = String(++nBusy > 0);
  try {
    await action();
  } catch (fault) {
    say(fault.message, true);
  } finally {
    document.body.ariaBusy = String(--nBusy > 0);
  }
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  say(`Saved ${name} among your downloads.`);
}

export const savePicture = async (canvas, name) => download(await new Promise((done) => canvas.toBlob(done)), name);

export async function picture(src) {
  const image = make("img", { src });
  await image.decode();
  return image;
}

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Return the ink for gaze, and a halo for it, that stand out on the screen that `draw` paints. */
export function gazeInks([width, height], draw) {
  const side = 8, pen = new OffscreenCanvas(side, side).getContext("2d", { willReadFrequently: true });
  pen.scale(side / width, side / height);
  draw(pen);
  const greens = pen.getImageData(0, 0, side, side).data.filter((_, at) => at % 4 === 1).sort();
  return greens[greens.length / 2] < 100 ? { ink: "#6cc4f5", halo: "black" } : { ink: "#0072b2", halo: "white" };
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
export const cell = (value) => (typeof value === "number" ? String(+value.toFixed(3)) : String(value ?? ""));

/** Size a canvas to its place, and return a blank context that counts in CSS pixels. */
export function sized(canvas, { clientWidth, clientHeight } = canvas) {
  const width = Math.max(1, Math.round(clientWidth * devicePixelRatio));
  const height = Math.max(1, Math.round(clientHeight * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return pen;
}

/** How a box of the screen fits into a canvas: its scale, and where the screen's corner lands. */
export function fitting([left, top, right, bottom], width, height) {
  const scale = Math.min(width / (right - left), height / (bottom - top));
  return { scale, x: (width - scale * (left + right)) / 2, y: (height - scale * (top + bottom)) / 2 };
}

export const onScreen = (fit, event) => [(event.offsetX - fit.x) / fit.scale, (event.offsetY - fit.y) / fit.scale];

/** Return the position of the last of the sorted values that is at most this one, or -1. */
export function lastUpTo(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
