// One answer's waveform and spectrogram, its edges and its playback. Times are ms in the WAV.

const SHORTEST_MS = 10;
const ZOOM_MARGIN_MS = 300;
const GRIP_PX = 10;
const AXIS_PX = 22;
const DARK = matchMedia("(prefers-color-scheme: dark)");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class View {
  audio = new AudioContext();
  edges = null;

  constructor(canvas, playhead, edgesChanged) {
    Object.assign(this, { canvas, playhead, edgesChanged });
    canvas.onpointerdown = (event) => this.#grab(event);
    canvas.onpointermove = (event) => this.#drag(event);
    canvas.onlostpointercapture = () => this.#release();
    new ResizeObserver(() => this.draw()).observe(canvas);
    DARK.onchange = () => this.draw();
  }

  async load(answer) {
    const picture = new Image();
    await new Promise((onload, onerror) =>
      Object.assign(picture, { onload, onerror, src: `data:image/png;base64,${answer.spectrogram}` }));
    const bytes = Uint8Array.from(atob(answer.samples), (char) => char.charCodeAt(0));
    this.samples = Float32Array.from(new Int16Array(bytes.buffer), (value) => value / 32768);
    this.buffer = new AudioBuffer({ length: this.samples.length, sampleRate: answer.rate_hz });
    this.buffer.copyToChannel(this.samples, 0);
    Object.assign(this, { answer, picture, held: null, zoomed: false, guessedMs: null });
    this.span = [answer.from_ms, answer.until_ms];
    this.setEdges(answer.edges_ms);
  }

  /** Whether there are edges, other than a rough guess whose start nobody has moved. */
  get marked() {
    return Boolean(this.edges) && this.edges[0] !== this.guessedMs;
  }

  setEdges(edges) {
    this.edges = edges;
    this.edgesChanged(edges);
    this.draw();
  }

  playAll() {
    const { from_ms, until_ms, next_opens_ms } = this.answer;
    this.#play(from_ms, Math.min(until_ms, Math.max(next_opens_ms ?? until_ms, this.edges?.[1] ?? 0)));
  }

  playWord() {
    if (this.edges) this.#play(this.edges[0], Math.min(this.edges[1], this.answer.until_ms));
    else this.playAll();
  }

  stop() {
    this.playing?.source.stop();
    this.playing?.motion.cancel();
  }

  toggleZoom() {
    this.zoomed = !this.zoomed && Boolean(this.edges);
    this.#frame();
    this.playWord();
  }

  /** Move the start (0) or the end (1). An edge pushes the other along, so both can go anywhere. */
  nudge(edge, byMs) {
    if (!this.edges) return this.markLoudest();
    const { from_ms, until_ms } = this.answer;
    const [start, end] = this.edges;
    if (edge === 0) {
      const moved = clamp(start + byMs, from_ms, until_ms - SHORTEST_MS);
      this.setEdges([moved, Math.max(end, moved + SHORTEST_MS)]);
    } else {
      const moved = clamp(end + byMs, from_ms + SHORTEST_MS, until_ms);
      this.setEdges([Math.min(start, moved - SHORTEST_MS), moved]);
    }
    if (this.edges[0] < this.span[0] || this.edges[1] > this.span[1]) this.#frame();
    this.playWord();
  }

  /** Give the keyboard a pair of edges to start from, where the recogniser found none. */
  markLoudest() {
    const { opens_ms, next_opens_ms, from_ms, until_ms } = this.answer;
    const level = (ms) => this.#range(ms, ms + 400).reduce((sum, value) => sum + Math.abs(value), 0);
    let best = Math.max(from_ms, Math.min(opens_ms + 200, until_ms - 400));
    for (let ms = best; ms + 400 < (next_opens_ms ?? until_ms); ms += 20) {
      if (level(ms) > level(best)) best = ms;
    }
    this.guessedMs = best;
    this.setEdges([best, Math.min(best + 400, until_ms)]);
    this.playWord();
  }

  draw() {
    if (!this.answer || !this.canvas.clientWidth) return;
    const { canvas, picture, answer } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight - AXIS_PX];
    canvas.width = width * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    const fill = (colour, ...box) => Object.assign(pen, { fillStyle: colour }).fillRect(...box);
    const write = (colour, ...text) => {
      Object.assign(pen, { fillStyle: colour, strokeStyle: paper, lineWidth: 4, lineJoin: "round" }).strokeText(...text);
      pen.fillText(...text);
    };
    const style = getComputedStyle(canvas);
    const [paper, ink, soft, rule, mark] = ["paper", "ink", "soft", "rule", "mark"].map((name) => style.getPropertyValue(`--${name}`).trim());
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "13px system-ui, sans-serif";

    const split = Math.round(0.42 * height);
    const [left, right] = [this.#x(answer.from_ms), this.#x(answer.until_ms)];
    pen.filter = DARK.matches ? "invert(1)" : "none";
    pen.drawImage(picture, left, split, right - left, height - split);
    pen.filter = "none";
    const msPerPx = (this.span[1] - this.span[0]) / width;
    for (let x = 0; x < width; x++) {
      let [low, high] = [0, 0];
      for (const value of this.#range(this.span[0] + x * msPerPx, this.span[0] + (x + 1) * msPerPx)) {
        low = Math.min(low, value);
        high = Math.max(high, value);
      }
      fill(ink, x, ((1 - high) * split) / 2, 1, Math.max(1, ((high - low) * split) / 2));
    }
    fill(rule, 0, split, width, 1);
    write(soft, "8 kHz", width - 42, split + 15);

    const tickMs = [100, 500, 1000, 5000].find((ms) => ms / msPerPx > 70) ?? 30000;
    for (let ms = Math.ceil(this.span[0] / tickMs) * tickMs; ms < this.span[1]; ms += tickMs) {
      fill(soft, this.#x(ms), height, 1, 8);
      write(soft, `${ms} ms`, this.#x(ms) + 4, height + 16);
    }
    if (answer.next_opens_ms !== null) fill(`${soft}30`, this.#x(answer.next_opens_ms), 0, width, height);
    for (const [ms, name] of [[answer.opens_ms, answer.cue], [answer.next_opens_ms, `next ${answer.cue}`]]) {
      if (ms === null) continue;
      fill(soft, this.#x(ms), 0, 1, height);
      write(soft, name, this.#x(ms) + 4, 15);
    }
    for (const [said, ...edges] of answer.words ?? []) {
      const [start, end] = edges.map((ms) => this.#x(ms));
      fill(soft, start, split - 3, end - start - 2, 3);
      fill(`${soft}80`, start, split - 18, 1, height - split + 18);
      write(ink, said || "…", start + 7, split - 7, Math.max(10, end - start - 8));
    }
    if (this.edges) {
      const [start, end] = this.edges.map((ms) => this.#x(ms));
      fill(`${mark}20`, start, 0, end - start, height);
      for (const x of [start, end]) {
        fill(mark, x - 1, 0, 2, height);
        fill(mark, x - 4, split - 12, 8, 24);
      }
    }
  }

  #play(fromMs, untilMs) {
    this.stop();
    const source = new AudioBufferSourceNode(this.audio, { buffer: this.buffer });
    const duration = Math.min(untilMs, this.answer.until_ms) - fromMs;
    source.connect(this.audio.destination);
    source.start(0, Math.max(0, fromMs - this.answer.from_ms) / 1000, duration / 1000);
    const path = [fromMs, fromMs + duration].map((ms) => ({ translate: `${this.#x(ms)}px` }));
    this.playing = { source, motion: this.playhead.animate(path, duration) };
  }

  #frame() {
    const { from_ms, until_ms } = this.answer;
    const [start, end] = this.zoomed ? this.edges : [from_ms, until_ms];
    const last = end > until_ms ? start + ZOOM_MARGIN_MS : end; // running speech ends out of sight
    this.span = [Math.max(from_ms, start - ZOOM_MARGIN_MS), Math.min(until_ms, last + ZOOM_MARGIN_MS)];
    this.draw();
  }

  #range(fromMs, untilMs) {
    const index = (ms) => Math.round(((ms - this.answer.from_ms) * this.answer.rate_hz) / 1000);
    return this.samples.subarray(index(fromMs), index(untilMs));
  }

  #x(ms) {
    return ((ms - this.span[0]) / (this.span[1] - this.span[0])) * this.canvas.clientWidth;
  }

  #ms(x) {
    const share = clamp(x / this.canvas.clientWidth, 0, 1);
    return this.span[0] + share * (this.span[1] - this.span[0]);
  }

  #edgeNear(x) {
    const [start, end] = (this.edges ?? []).map((ms) => Math.abs(this.#x(ms) - x));
    return Math.min(start, end) <= GRIP_PX ? Number(end < start) : null;
  }

  #grab({ offsetX, pointerId, button }) {
    if (button) return;
    const edge = this.#edgeNear(offsetX);
    this.held = edge === null
      ? { fixedMs: Math.round(this.#ms(offsetX)), slackPx: 0, atPx: offsetX, deadPx: 5 }
      : { fixedMs: this.edges[1 - edge], slackPx: this.#x(this.edges[edge]) - offsetX, atPx: offsetX, deadPx: 0 };
    this.canvas.setPointerCapture(pointerId);
  }

  #drag({ offsetX }) {
    const { held } = this;
    this.canvas.style.cursor = held || this.#edgeNear(offsetX) !== null ? "ew-resize" : "";
    // A click that slips by a few pixels must not replace the edges.
    if (!held || (!held.moved && Math.abs(offsetX - held.atPx) <= held.deadPx)) return;
    const ms = Math.round(this.#ms(offsetX + held.slackPx));
    if (Math.abs(ms - held.fixedMs) < SHORTEST_MS) return;
    held.moved = true;
    this.setEdges([Math.min(ms, held.fixedMs), Math.max(ms, held.fixedMs)]);
  }

  #release() {
    if (this.held?.moved) this.playWord();
    else if (this.held) this.#play(this.#ms(this.held.atPx), this.answer.until_ms);
    this.held = null;
  }
}
