// A trial's screen at one moment, with its areas, its scanpath and the gaze mark.

import { clamp, fitting, gazeInks, lastUpTo, make, sized, study } from "./common.js";

// These lie on the stimulus, so they do not follow the page's theme.
const MARK = "#d55e00", AREA = "#009e73", DRAFT = "#cc1f8a", UNUSED = "#888";
const TRAIL_MS = 150, MOST_NUMBERED = 60, NARROWEST_PX = 40;

const stands = (row, ms) => (row.start_ms ?? -Infinity) <= ms && ms < (row.end_ms ?? Infinity);
const middleOf = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];
export const boxOf = (area) => [area.left_px, area.top_px, area.right_px, area.bottom_px];
export const shiftOf = ({ fixations }) => [fixations[0]?.shift_x_px ?? 0, fixations[0]?.shift_y_px ?? 0];

export class Stage {
  /** A decision that is not saved yet: `area`, `shift` or `chosen` fixations. */
  draft = {};
  /** The part of the screen that zooming has chosen. */
  window = null;
  #still = make("canvas");
  #stillOf = "";
  #inks = {};

  constructor(canvas, trial) {
    Object.assign(this, { canvas, trial });
  }

  /** Return where each fixation is, with its trial's shift. */
  get places() {
    const [x, y] = this.draft.shift ?? shiftOf(this.trial);
    return this.trial.fixations.map((each) => [(each.x_px ?? NaN) + x, (each.y_px ?? NaN) + y]);
  }

  /** Draw the moment `ms`. With `isWhole`, also the fixations that are still to come. */
  draw(ms, isWhole) {
    const { trial, canvas } = this;
    const moment = Math.min(ms, (trial.end_ms ?? Infinity) - 0.01);
    const screens = trial.screens.filter((row) => stands(row, moment));
    const areas = trial.areas.filter((row) => stands(row, moment));
    const nBegun = isWhole || this.draft.chosen || this.draft.shift ? Infinity : trial.fixations.filter((each) => each.trial_ms <= ms).length;
    const size = [canvas.clientWidth, canvas.clientHeight];
    const shown = screens.map((row) => row.number).join();
    const key = JSON.stringify([shown, areas.map((row) => trial.areas.indexOf(row)),
      nBegun, size, devicePixelRatio, this.options, this.draft, this.window]);
    if (key !== this.#stillOf) {
      this.#stillOf = key;
      this.fit = fitting(this.window ?? this.#unzoomed, ...size);
      const pen = this.#onScreen(sized(this.#still, canvas));
      pen.imageSmoothingQuality = "high";
      this.#screens(pen, screens);
      this.#inks[shown] ??= gazeInks(trial.screen_px, (small) => this.#screens(small, screens));
      const areFew = areas.filter((area) => !area.text).length <= 12;
      const isNamed = (area) => !screens.some((row) => row.picture) || (areFew && !area.text);
      if (this.options.areas) for (const area of areas) this.#area(pen, area, AREA, isNamed(area) && this.#inks[shown].halo);
      if (this.draft.chosen) this.#lineNumbers(pen, areas);
      if (this.options.path) this.#path(pen, nBegun, this.#inks[shown]);
      if (this.draft.area) this.#area(pen, this.draft.area, DRAFT, "white");
    }
    const pen = sized(canvas);
    pen.drawImage(this.#still, 0, 0, ...size);
    if (isWhole) return;
    this.#onScreen(pen);
    this.#spoken(pen, areas, ms);
    this.#mark(pen, ms);
  }

  /** Without a place to zoom around, the middle stays where it is. */
  zoom(factor, place) {
    const before = this.window ?? this.#unzoomed, around = place ?? middleOf(before);
    const box = before.map((px, side) => around[side % 2] + (px - around[side % 2]) / factor);
    const [left, , right] = this.#unzoomed;
    if (box[2] - box[0] > NARROWEST_PX) this.window = box[2] - box[0] < right - left - 1 ? box : null;
  }

  /** Bring a place that zooming has hidden into the middle. */
  follow(place) {
    const box = this.window;
    if (!box || !place?.some((px, axis) => px < box[axis] || px > box[axis + 2])) return;
    const middle = middleOf(box);
    this.window = box.map((px, side) => px + place[side % 2] - middle[side % 2]);
  }

  /** Return where the last fixation that has begun is, if there is one. */
  placeAt(ms) {
    const place = this.places[this.trial.fixations.findLastIndex((each) => each.trial_ms <= ms)];
    return place?.every(Number.isFinite) ? place : null;
  }

  get #unzoomed() {
    return this.options.fit ? this.#closeUp() : [0, 0, ...this.trial.screen_px];
  }

  #onScreen(pen) {
    const { scale, x, y } = this.fit;
    pen.transform(scale, 0, 0, scale, x, y);
    Object.assign(pen, { lineWidth: 1.2 / scale, font: `${11 / scale}px system-ui, sans-serif` });
    return pen;
  }

  #closeUp() {
    const { areas, screens, fixations, screen_px: [width, height] } = this.trial;
    const pictures = screens.filter((row) => row.picture).map((row) => this.#pictureBox(row));
    const boxes = [
      ...(areas.length ? [] : pictures.map(([x, y, w, h]) => [x, y, x + w, y + h])),
      ...areas.map(boxOf),
      ...fixations.filter(({ x_px: x, y_px: y }) => x > 0 && x < width && y > 0 && y < height).map((each) => [each.x_px, each.y_px, each.x_px, each.y_px]),
    ];
    if (!areas.length && !pictures.length) return [0, 0, width, height];
    const edge = (side, limit, margin, extreme) =>
      Math.min(Math.max(boxes.reduce((most, box) => extreme(most, box[side]), boxes[0][side]) + margin, 0), limit);
    return [edge(0, width - 1, -40, Math.min), edge(1, height - 1, -40, Math.min), edge(2, width, 40, Math.max), edge(3, height, 40, Math.max)];
  }

  /** A picture with no place is centred, and shrunk if it is larger than the screen. */
  #pictureBox({ picture, left_px, top_px, width_px, height_px }) {
    const [width, height] = this.trial.screen_px;
    const scale = left_px == null ? Math.min(1, width / picture.width, height / picture.height) : 1;
    const [w, h] = [width_px ?? picture.width * scale, height_px ?? picture.height * scale];
    return [left_px ?? (width - w) / 2, top_px ?? (height - h) / 2, w, h];
  }

  #screens(pen, screens) {
    const whole = [0, 0, ...this.trial.screen_px];
    pen.save();
    pen.rect(...whole);
    pen.clip();
    for (const row of [{ colour: `rgb(${study.grey} ${study.grey} ${study.grey})` }, ...screens]) {
      if (row.picture) pen.drawImage(row.picture, ...this.#pictureBox(row));
      else if (row.colour) Object.assign(pen, { fillStyle: row.colour }).fillRect(...whole);
    }
    pen.restore();
    Object.assign(pen, { strokeStyle: UNUSED }).strokeRect(...whole);
  }

  /** An area with a `halo` stands out on any picture, and is named. */
  #area(pen, area, ink, halo) {
    const [left, top, right, bottom] = boxOf(area);
    const [across, down] = [Math.abs(right - left), Math.abs(bottom - top)];
    pen.beginPath();
    if (area.shape === "polygon") for (const point of area.points.split(" ")) pen.lineTo(...point.split(",").map(Number));
    else if (area.shape === "ellipse") pen.ellipse((left + right) / 2, (top + bottom) / 2, across / 2, down / 2, 0, 0, 7);
    else pen.rect(left, top, right - left, bottom - top);
    pen.closePath();
    const { scale } = this.fit, name = [area.text ?? area.area ?? "", left + 3, top + 13 / scale, across];
    Object.assign(pen, { textAlign: "left", lineJoin: "round", globalAlpha: halo ? 1 : 0.45 });
    if (halo) {
      Object.assign(pen, { strokeStyle: halo, lineWidth: 4 / scale }).stroke();
      pen.strokeText(...name);
      Object.assign(pen, { fillStyle: ink }).fillText(...name);
    }
    Object.assign(pen, { strokeStyle: ink, lineWidth: (halo ? 2 : 1.2) / scale }).stroke();
    pen.globalAlpha = 1;
  }

  #lineNumbers(pen, areas) {
    const left = Math.min(...areas.map((area) => area.left_px)) - 6 / this.fit.scale;
    const lines = new Map(this.trial.fixations.filter((each) => each.line).map((each) => [each.line, each.clean_y_px]));
    Object.assign(pen, { fillStyle: DRAFT, textAlign: "right" });
    for (const [line, y] of lines) pen.fillText(line, left, y + 4 / this.fit.scale);
  }

  #path(pen, nBegun, { ink: usual, halo }) {
    const { fixations } = this.trial, { scale } = this.fit, { places } = this;
    const [first, last] = this.draft.chosen ?? [];
    const isNumbered = fixations.length <= MOST_NUMBERED || Boolean(this.window);
    pen.beginPath();
    for (const place of places.slice(0, nBegun)) pen.lineTo(...place);
    if (isNumbered) Object.assign(pen, { strokeStyle: halo, lineWidth: 2.5 / scale, lineJoin: "round", globalAlpha: 0.5 }).stroke();
    Object.assign(pen, { strokeStyle: usual, lineWidth: 1.2 / scale, globalAlpha: 0.6, textAlign: "center" }).stroke();
    const growth = isNumbered ? 0.6 : clamp(0.55 * scale, 0.15, 0.35); // many circles must not hide a small text
    fixations.slice(0, nBegun).forEach((each, index) => {
      const [x, y] = places[index], isChosen = first <= index && index <= last;
      const ink = isChosen || each.mended_line ? DRAFT : each.cleaned ? UNUSED : usual;
      const radius = (Math.sqrt(each.duration_ms) * growth) / scale;
      pen.beginPath();
      pen.arc(x, y, radius, 0, 7);
      if (isNumbered && !each.line) Object.assign(pen, { strokeStyle: halo, lineWidth: 3 / scale, globalAlpha: 0.7 }).stroke();
      Object.assign(pen, { fillStyle: ink, strokeStyle: ink, lineWidth: 1.2 / scale, globalAlpha: isChosen ? 0.6 : 0.25 }).fill();
      if (each.line && !this.draft.shift) {
        pen.moveTo(x, y);
        pen.lineTo(x, each.clean_y_px);
      }
      Object.assign(pen, { globalAlpha: 0.9 }).stroke();
      if (!isNumbered && !isChosen) return;
      Object.assign(pen, { strokeStyle: halo, lineWidth: 4 / scale, lineJoin: "round", globalAlpha: 1 });
      for (const write of ["strokeText", "fillText"]) pen[write](index + 1, x, y - radius - 2 / scale);
    });
  }

  /** Tint the word that is being said, so that one sees how far the eyes are ahead of the voice. */
  #spoken(pen, areas, ms) {
    const word = this.trial.words.find((each) => each.onset_ms <= ms && ms < each.offset_ms);
    const area = word && areas.find((each) => each.area_id === word.area_id);
    if (!area) return;
    const [left, top, right, bottom] = boxOf(area);
    Object.assign(pen, { fillStyle: AREA, globalAlpha: 0.35 }).fillRect(left, top, right - left, bottom - top);
    pen.globalAlpha = 1;
  }

  #mark(pen, ms) {
    const { time_ms, x_px, y_px } = this.trial.samples, { scale } = this.fit;
    const now = lastUpTo(time_ms, ms);
    const isSeen = now >= 0 && ms - time_ms[now] < 50 && !isNaN(x_px[now]);
    this.canvas.dataset.gaze = isSeen ? `${x_px[now]} ${y_px[now]}` : "";
    if (!isSeen || this.draft.shift) return;
    pen.beginPath();
    for (let at = Math.max(0, lastUpTo(time_ms, ms - TRAIL_MS)); at <= now; at++) pen.lineTo(x_px[at], y_px[at]);
    Object.assign(pen, { strokeStyle: MARK, fillStyle: MARK, lineWidth: 2 / scale }).stroke();
    pen.beginPath();
    pen.arc(x_px[now], y_px[now], 7 / scale, 0, 7);
    pen.fill();
    Object.assign(pen, { strokeStyle: "white" }).stroke();
  }
}
