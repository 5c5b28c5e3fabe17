// Gaze, pupil, sound, words and events, each in a lane on one time axis.

import { clamp, colour, lastUpTo, make, sized } from "./common.js";

const LEFT = 72, AXIS = 18, TEXT_LANE = 20, SHORTEST_MS = 200, NARROWEST_WORD_PX = 30, ROOMY_WORD_PX = 70;

function peakOf(values) {
  let peak = 0.02;
  for (let at = 0; at < values.length; at++) peak = Math.max(peak, Math.abs(values[at]));
  return peak;
}

export class Traces {
  #still = make("canvas");
  #stillOf = "";
  /** Of the lanes as last drawn. Asking the canvas for every column of pixels is slow. */
  #width = 1;

  constructor(canvas, trial, player) {
    Object.assign(this, { canvas, trial, player, fromMs: player.fromMs, spanMs: player.untilMs - player.fromMs });
  }

  #x = (ms) => LEFT + ((ms - this.fromMs) / this.spanMs) * this.#width;
  msAt = (x) => this.fromMs + ((x - LEFT) / this.#width) * this.spanMs;

  zoom(factor, aroundMs) {
    const spanMs = clamp(this.spanMs / factor, SHORTEST_MS, this.player.untilMs - this.player.fromMs);
    this.showFrom(aroundMs - ((aroundMs - this.fromMs) * spanMs) / this.spanMs, spanMs);
  }

  /** Zoom in on a whole trial whose words have no room, as it starts to play. */
  makeReadable(aroundMs) {
    const isAll = this.spanMs === this.player.untilMs - this.player.fromMs;
    if (isAll && this.#isCrowded) this.zoom((this.#wordsInView.length * ROOMY_WORD_PX) / this.#width, aroundMs);
  }

  get #wordsInView() {
    return this.trial.words.filter(({ onset_ms }) => this.fromMs <= onset_ms && onset_ms < this.fromMs + this.spanMs);
  }

  get #isCrowded() {
    return this.#wordsInView.length * NARROWEST_WORD_PX > this.#width;
  }

  showFrom(ms, spanMs = this.spanMs) {
    Object.assign(this, { spanMs, fromMs: clamp(ms, this.player.fromMs, this.player.untilMs - spanMs) });
  }

  follow(ms) {
    if (ms < this.fromMs || ms > this.fromMs + this.spanMs) this.showFrom(ms - 0.1 * this.spanMs);
  }

  draw(ms) {
    const { canvas } = this, size = [canvas.clientWidth, canvas.clientHeight];
    this.#width = Math.max(1, size[0] - LEFT);
    const key = [size, devicePixelRatio, this.fromMs, this.spanMs, colour("ink"), !this.player.sound].join();
    if (key !== this.#stillOf) this.#lanes(sized(this.#still, canvas), size[1]);
    this.#stillOf = key;
    const pen = sized(canvas);
    pen.drawImage(this.#still, 0, 0, ...size);
    if (ms >= this.fromMs) Object.assign(pen, { fillStyle: colour("orange") }).fillRect(this.#x(ms) - 1, 0, 2, size[1] - AXIS);
  }

  #lanes(pen, height) {
    const { samples, words, events } = this.trial, { sound } = this.player;
    const gaze = (name, values, isDown) => values.some((value) => !isNaN(value)) &&
      { name, draw: (tall) => this.#curve(pen, values, (at) => lastUpTo(samples.time_ms, at), tall, "blue", isDown) };
    const lanes = [
      gaze("x px", samples.x_px), gaze("y px", samples.y_px, true), gaze("pupil", samples.pupil),
      sound && { name: "sound", draw: (tall) => this.#wave(pen, sound, tall) },
      words.length && { name: "words", isText: true, draw: () => this.#words(pen, words) },
      events.length && { name: "events", isText: true, draw: () => this.#events(pen, events) },
    ].filter(Boolean);
    const nText = lanes.filter((lane) => lane.isText).length;
    const curveHeight = (height - AXIS - nText * TEXT_LANE) / (lanes.length - nText);
    let top = 0;
    for (const { name, isText, draw } of lanes) {
      const tall = isText ? TEXT_LANE : curveHeight;
      Object.assign(pen, { fillStyle: colour("soft") }).fillText(name, 0, top + tall / 2 + 4);
      pen.save();
      pen.translate(0, top);
      pen.beginPath();
      pen.rect(LEFT, 0, this.#width, tall - 2);
      Object.assign(pen, { fillStyle: colour("tint") }).fill();
      pen.clip();
      const scale = draw(tall - 2);
      pen.restore();
      pen.save();
      Object.assign(pen, { font: "10px system-ui, sans-serif", textAlign: "right" });
      if (scale) scale.forEach((value, end) => pen.fillText(Math.round(value), LEFT - 3, top + (end ? tall - 5 : 10)));
      pen.restore();
      top += tall;
    }
    this.#axis(pen, height);
  }

  /** Each column of pixels spans its samples' range, so no peak is lost. Return the values at top and bottom. */
  #curve(pen, values, indexAt, tall, ink, isDown, limits) {
    const columns = [];
    for (let x = 0, first = indexAt(this.fromMs); x < this.#width; x++) {
      const last = indexAt(this.msAt(LEFT + x + 1));
      let [low, high] = [Infinity, -Infinity];
      for (let at = Math.max(first, 0); at <= last && at < values.length - 1; at++) {
        if (values[at] < low) low = values[at];
        if (values[at] > high) high = values[at];
      }
      if (low <= high) columns.push([x, low, high]);
      first = last;
    }
    // The scale leaves out the few wild values around a blink.
    const sorted = (side) => columns.map((column) => column[side]).sort((a, b) => a - b);
    const few = Math.floor(columns.length / 50);
    const [least, most] = limits ?? [sorted(1)[few], sorted(2).at(-1 - few)];
    const y = (value) => 3 + ((tall - 6) * (isDown ? value - least : most - value)) / (most - least || 1);
    pen.fillStyle = colour(ink);
    for (const [x, low, high] of columns) pen.fillRect(LEFT + x, Math.min(y(low), y(high)) - 0.6, 1, Math.abs(y(high) - y(low)) + 1.2);
    return columns.length && (isDown ? [least, most] : [most, least]);
  }

  #wave(pen, { buffer, start_ms, speed }, tall) {
    const values = buffer.getChannelData(0);
    this.peak ??= peakOf(values);
    const indexAt = (ms) => Math.floor((((ms - start_ms) / speed) * buffer.sampleRate) / 1000);
    this.#curve(pen, values, indexAt, tall, "soft", false, [-this.peak, this.peak]);
  }

  /** Words are squeezed but never passed over: some of them alone would read as another sentence. */
  #words(pen, words) {
    const isCrowded = this.#isCrowded;
    words.forEach((word, at) => {
      const [x, end] = [this.#x(word.onset_ms), this.#x(word.offset_ms ?? word.onset_ms)];
      const isDoubtful = word.status === "doubtful";
      Object.assign(pen, { fillStyle: colour(isDoubtful ? "orange" : "green"), globalAlpha: 0.3 });
      pen.fillRect(x, 0, Math.max(end - x - 1, 2), TEXT_LANE);
      const text = (word.said || word.answer || "") + (isDoubtful ? "?" : "");
      const room = this.#x(words[at + 1]?.onset_ms ?? this.player.untilMs + this.spanMs) - x - 3;
      Object.assign(pen, { fillStyle: colour("ink"), globalAlpha: 1 });
      if (!isCrowded) pen.fillText(text, x + 1, 14, Math.max(room, 4));
    });
    if (isCrowded) pen.fillText("Play, or zoom in, to read the words", LEFT + 4, 14);
  }

  /** Name those events that have room. Zooming in shows the rest. */
  #events(pen, events) {
    pen.fillStyle = colour("ink");
    let free = -Infinity;
    for (const { time_ms, event_kind, event } of events) {
      const [x, text] = [this.#x(time_ms), event || event_kind], { width } = pen.measureText(text);
      const right = LEFT + this.#width, start = Math.min(x + 2, right - width - 2);
      pen.fillRect(x, 0, 1, 4);
      if (start < free || x > right + 1) continue;
      pen.fillText(text, start, 14);
      free = start + width + 3;
    }
  }

  #axis(pen, height) {
    const roughMs = (this.spanMs * 70) / this.#width, power = 10 ** Math.floor(Math.log10(roughMs));
    const stepMs = power * [1, 2, 5, 10].find((times) => times * power >= roughMs);
    Object.assign(pen, { fillStyle: colour("soft") }).fillText("ms", 0, height - 3);
    for (let ms = Math.ceil(this.fromMs / stepMs) * stepMs; ms <= this.fromMs + this.spanMs; ms += stepMs) {
      pen.fillRect(this.#x(ms), height - AXIS, 1, AXIS - 4);
      const text = (ms + 0).toLocaleString("en");
      if (this.#x(ms) + pen.measureText(text).width + 3 < LEFT + this.#width) pen.fillText(text, this.#x(ms) + 3, height - 3);
    }
  }
}
