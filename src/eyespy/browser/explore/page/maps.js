// Maps of one selection, or of two with their difference. The server makes every map and number.

import { ask, button, clamp, count, download, fitting, gazeInks, go, make, notes, onScreen, picture, recall, request, savePicture, say, sized, study, withParameters } from "./common.js";
import { filters } from "./filters.js";
import { trialTable } from "./table.js";

const KINDS = { duration: "Duration map", count: "Count map", overlay: "Overlay" };
const FOOT = 20, PALE = 0.45;
const figures = (value) => value?.toLocaleString("en", value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 }) ?? "none";
const asTests = (where) => withParameters("", { where });
let offer;

export async function mapsView(parameters) {
  offer = await recall("maps");
  const change = (changes) => go("maps", parameters, changes);
  const isPair = parameters.has("compare");
  const sides = await Promise.all((isPair ? ["where", "versus"] : ["where"]).map((name) => side(name, parameters, change)));
  const good = sides.filter((each) => each.map);
  const difference = good.length === 2 && await ask("map/difference", parameters);
  if (difference) difference.image = await picture(difference.layer);
  const clicked = good.find((each) => each.name === parameters.get("on"));
  const at = parameters.getAll("at").map(Number);
  const listing = withParameters(parameters, { near: clicked?.tests, where: null, versus: null, compare: null, on: null, whole: null, pale: null });
  const near = clicked && make("section", { id: "near" },
    make("h2", {}, `Trials with a fixation within ${figures(clicked.map.reach_px)} px of ${at.join(", ")}`),
    await trialTable(listing, change));

  return (main, signal) => {
    const tick = (name, text, on) => make("label", {}, make("input", {
      type: "checkbox", id: name, checked: parameters.has(name), onchange: ({ target }) => change(target.checked ? on : { [name]: null }),
    }), ` ${text}`);
    main.append(
      make("div", { className: "sides" }, sides.map((each, index) => make("section", {},
        isPair && make("h2", {}, `Selection ${"AB"[index]}`), each.menus, each.fault && make("p", { className: "fault" }, each.fault)))),
      make("div", { className: "bar" }, tick("compare", "Compare with a second selection", { compare: 1, versus: sides[0].tests }),
        tick("whole", "Whole screen", { whole: 1 }), tick("pale", "Pale colours", { pale: 1 }),
        make("span", { className: "soft" }, "Click a map, or aim with the arrow keys and press Enter, to list the trials there.")),
    );
    if (!good.length) return;
    const [width, height] = good[0].map.screen_px;
    const edge = (number, extreme, limit) => clamp(extreme(...good.map(({ map }) => map.box_px[number])), 0, limit);
    const box = parameters.has("whole") ? [0, 0, width, height]
      : [edge(0, Math.min, width), edge(1, Math.min, height), edge(2, Math.max, width), edge(3, Math.max, height)];
    const opacity = parameters.has("pale") ? PALE : 1;
    const panel = (each, kind) => mapPanel(each, kind, isPair ? `${each.name === "where" ? "A" : "B"}: ` : "", box, opacity,
      each === clicked && at, (place) => change({ at: place, on: each.name, first: null }));
    const rows = difference
      ? Object.keys(KINDS).map((kind, row) => [...good.map((each) => panel(each, kind)), row ? null : differencePanel(good, difference, box)])
      : [["overlay", "count", "duration"].map((kind) => panel(good[0], kind))];
    const isLong = box[2] - box[0] > 3 * (box[3] - box[1]);
    const grids = rows.map((row) => make("div", { className: `maps${isLong ? " long" : ""}` }, row.map((each) => each?.figure)));
    main.append(...[grids[0], near, make("div", { className: "sides" }, good.map(facts)), ...grids.slice(1), notes(offer.notes, "the fixations", "soft")].filter(Boolean));
    const draw = () => rows.flat().forEach((each) => each?.draw());
    addEventListener("resize", draw, { signal });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw, { signal });
    draw();
    if (near) queueMicrotask(() => near.scrollIntoView({ block: "nearest" })); // once the old scrolling is restored
  };
}

async function side(name, parameters, change) {
  const tests = parameters.getAll(name);
  const menus = await filters("maps", offer, tests, (now) => change({ [name]: now, at: null, on: null }), name);
  try {
    const map = await ask("map", asTests(tests));
    map.images = Object.fromEntries(await Promise.all(["backdrop", "count", "duration"].map(async (kind) => [kind, await picture(map[kind])])));
    return { name, tests, menus, map };
  } catch (fault) {
    return { name, tests, menus, fault: fault.message };
  }
}

function facts({ name, tests, map }) {
  const { measures } = map;
  const row = (by, peak) => make("tr", {}, make("th", {}, KINDS[by]),
    [measures[`${by}_area_px`], measures[`${by}_box_px`], measures[`${by}_sd`], peak].map((value) => make("td", {}, figures(value))));
  const command = make("code", { id: `${name}-command` }, map.command);
  const copy = async () => {
    await navigator.clipboard.writeText(command.textContent);
    say("The command is copied.");
  };
  const add = async () => {
    command.textContent = (await ask("batch", asTests(tests), { method: "POST" })).command;
    say("The selection is in selections.csv. The command below now draws all of that table.");
  };
  const pooled = map.n_stimuli > 1 ? `, ${map.n_stimuli} stimuli pooled` : "";
  return make("section", {},
    make("h3", { id: `${name}-summary` }, `${map.title}: ${count(measures.n_fixations, "fixation")} in ${count(measures.n_trials, "trial")}${pooled}`),
    map.is_blank && make("p", { className: "soft" }, "These trials have no one picture to draw the maps on. Narrow the selection to see it."),
    make("div", {}, make("table", { className: "measures", id: `${name}-measures` },
      make("tr", {}, ["", "filled area, px²", "box area, px²", "SD", "peak a trial"].map((text) => make("th", {}, text))),
      row("count", measures.count_peak), row("duration", measures.duration_peak_ms))),
    make("div", { className: "bar" }, button("Copy command", copy, { id: `${name}-copy` }), button("Add to batch table", add, { id: `${name}-add` }),
      make("span", { className: "soft" }, `Sigma ${figures(map.sigma_px)} px, cut-off ${+(100 * map.cutoff).toFixed(2)}% of the peak`)),
    command);
}

/** A canvas with the backdrop. `over` draws in screen pixels, and `key` under the picture. */
function panelOf(map, box, title, tools, over, key) {
  const canvas = make("canvas", { role: "img", ariaLabel: title });
  canvas.style.aspectRatio = `${box[2] - box[0]} / ${(box[3] - box[1]) * 1.06}`;
  const figure = make("figure", {}, make("figcaption", {}, make("strong", {}, title), tools), canvas);
  const panel = { canvas, figure, draw() {
    const pen = sized(canvas), [width, height] = [canvas.clientWidth, canvas.clientHeight - FOOT];
    const { scale, x, y } = (panel.fit = fitting(box, width, height));
    pen.save();
    pen.rect(0, 0, width, height);
    pen.clip();
    pen.transform(scale, 0, 0, scale, x, y);
    Object.assign(pen, { imageSmoothingQuality: "high", lineWidth: 1 / scale }).drawImage(map.images.backdrop, 0, 0);
    over(pen, scale);
    pen.restore();
    pen.fillStyle = getComputedStyle(canvas).color;
    pen.translate(0, height + 15);
    key(pen, width);
  } };
  return panel;
}

function mapPanel({ name, tests, map }, kind, prefix, box, opacity, clicked, pick) {
  const save = (format) => button(format.toUpperCase(), async () => {
    const reply = await request(`map/${kind}.${format}`, asTests(tests));
    download(await reply.blob(), reply.headers.get("Content-Disposition").match(/filename="?([^";]+)/)[1]);
  }, { id: `${name}-${kind}-${format}`, ariaLabel: `Save the ${KINDS[kind]} as ${format}` });
  let aim = clicked;
  const panel = panelOf(map, box, prefix + KINDS[kind], [make("span", { className: "soft" }, "Save"), ...["png", "svg", "pdf"].map(save)], (pen, scale) => {
    if (kind === "overlay") overlay(pen, map, scale);
    else Object.assign(pen, { globalAlpha: opacity }).drawImage(map.images[kind], 0, 0);
    if (!aim) return;
    pen.beginPath();
    pen.arc(...aim, map.reach_px, 0, 7);
    for (const [strokeStyle, px] of [["white", 4], ["black", 2]]) Object.assign(pen, { strokeStyle, lineWidth: px / scale, globalAlpha: 1 }).stroke();
  }, (pen) => (kind === "overlay" ? overlayKey(pen, map) : heatKey(pen, map, kind, opacity)));
  return Object.assign(panel, { canvas: Object.assign(panel.canvas, {
    id: `${name}-${kind}`,
    tabIndex: 0,
    onclick: (event) => pick(onScreen(panel.fit, event).map(Math.round)),
    onkeydown(event) {
      const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1], Enter: [0, 0] }[event.key];
      if (!way || event.altKey) return;
      event.preventDefault();
      aim = (aim || [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2]).map((px, at) => Math.round(px + way[at] * map.sigma_px));
      panel.draw();
      if (event.key === "Enter") pick(aim);
    },
  }) });
}

function overlay(pen, { fixations: { x_px, y_px, duration_ms, trial }, screen_px, images }, scale) {
  const { ink } = gazeInks(screen_px, (small) => small.drawImage(images.backdrop, 0, 0));
  const opacity = clamp(Math.sqrt(40 / x_px.length), 0.1, 1);
  pen.beginPath();
  x_px.forEach((x, at) => pen[trial[at] === trial[at - 1] ? "lineTo" : "moveTo"](x, y_px[at]));
  Object.assign(pen, { strokeStyle: ink, fillStyle: ink, globalAlpha: 0.5 * opacity });
  if (x_px.length <= 500) pen.stroke();
  x_px.forEach((x, at) => {
    pen.beginPath();
    pen.arc(x, y_px[at], (0.3 * Math.sqrt(duration_ms[at] || 200)) / scale, 0, 7);
    pen.fill();
  });
}

function overlayKey(pen, { fixations, measures }) {
  const n = fixations.x_px.length;
  pen.fillText(`Circle area follows duration${n < measures.n_fixations ? `; a sample of ${count(n, "fixation")}` : ""}`, 0, 0);
}

function heatKey(pen, { measures }, kind, opacity) {
  const peak = kind === "count" ? `${figures(measures.count_peak)} fixations` : `${figures(measures.duration_peak_ms)} ms`;
  pen.fillText("0", 0, 0);
  pen.fillText(`${peak} a trial`, 136, 0);
  const ramp = pen.createLinearGradient(12, 0, 132, 0);
  offer.colours.forEach((rgb, at) => ramp.addColorStop(at / (offer.colours.length - 1), `rgb(${rgb})`));
  Object.assign(pen, { fillStyle: ramp, globalAlpha: opacity }).fillRect(12, -10, 120, 11);
}

function differencePanel([a, b], { image, cell_px, cc }, box) {
  const save = () => {
    const { width, height } = panel.canvas, line = Math.round(18 * devicePixelRatio);
    const sheet = make("canvas", { width, height: height + 3.5 * line }), pen = sheet.getContext("2d");
    Object.assign(pen, { fillStyle: getComputedStyle(document.body).backgroundColor }).fillRect(0, 0, width, sheet.height);
    Object.assign(pen, { fillStyle: getComputedStyle(document.body).color, font: `${0.7 * line}px system-ui, sans-serif` });
    [`A minus B${onA}. A: ${a.map.title}`, `B: ${b.map.title}`, study.banner].forEach((text, at) => pen.fillText(text, 0, (at + 1) * line, width));
    pen.drawImage(panel.canvas, 0, 3.5 * line);
    return savePicture(sheet, "difference.png");
  };
  const onA = a.map.backdrop === b.map.backdrop ? "" : ", on A's picture";
  const panel = panelOf(a.map, box, `A minus B${onA}`, [make("span", { className: "soft" }, "Save"), button("PNG", save)],
    (pen) => pen.drawImage(image, 0, 0, image.width * cell_px, image.height * cell_px),
    (pen, width) => pen.fillText(`Share of time. Orange: more in A. Blue: in B. Correlation ${cc?.toFixed(2) ?? "unknown"}. No test.`, 0, 0, width));
  panel.canvas.id = "difference";
  return panel;
}
