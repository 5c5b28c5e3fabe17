// The one clock of a replay. While there is sound, it is the sound card's.

import { clamp } from "./common.js";
import { stretched } from "./stretch.js";

const LEAD_S = 0.05;
const SLOWEST_STRETCHED = 0.25; // slower speech is no longer speech, and would fill the memory
let context;

/** Decoding needs no sound card and no click. */
export const decoded = (wav) => new OfflineAudioContext(1, 1, 48_000).decodeAudioData(wav);

export class Player {
  speed = 1;
  /** Where the sound also goes, for a video. */
  tap = null;
  #restingMs;
  #run = null;
  #paced = {};

  constructor(fromMs, untilMs, atMs) {
    Object.assign(this, { fromMs, untilMs });
    this.#restingMs = atMs;
  }

  /** `sound` has the buffer, the trial's time of its first sample, and trial ms for each of its ms. */
  sound = null;

  get isPlaying() {
    return this.#run !== null;
  }

  get ms() {
    if (!this.#run) return this.#restingMs;
    const { clockS, startS, speed } = this.#run;
    return clamp(this.#restingMs + 1000 * speed * (clockS() - startS), this.#restingMs, this.untilMs);
  }

  /** Return the sound card, or null if there is none. Call it on a click or a key. */
  async wake() {
    if (!this.sound) return null;
    context ??= new AudioContext();
    await Promise.race([context.resume(), new Promise((done) => setTimeout(done, 500))]);
    return context.state === "running" ? context : null;
  }

  play() {
    this.pause();
    const { speed, sound } = this;
    if (!sound || context?.state !== "running") {
      const clockS = () => performance.now() / 1000;
      this.#run = { clockS, startS: clockS(), speed };
      return;
    }
    const pace = speed < SLOWEST_STRETCHED ? 1 : speed;
    if (this.#paced.pace !== pace) this.#paced = { pace, buffer: stretched(sound.buffer, pace) };
    const startS = context.currentTime + LEAD_S;
    const intoS = (this.#restingMs - sound.start_ms) / 1000;
    const source = new AudioBufferSourceNode(context, { buffer: this.#paced.buffer, playbackRate: speed / pace / sound.speed });
    for (const outlet of [context.destination, this.tap]) if (outlet) source.connect(outlet);
    source.start(startS + Math.max(0, -intoS) / speed, Math.max(0, intoS) / sound.speed / pace);
    // A video takes the sound before the card's delay, so its pictures must not wait for that.
    this.#run = { clockS: this.tap ? () => context.currentTime : heardS, startS, speed, source };
  }

  pause() {
    this.#restingMs = this.ms;
    this.#run?.source?.stop();
    this.#run = null;
  }

  seek(ms) {
    const wasPlaying = this.isPlaying;
    this.pause();
    this.#restingMs = clamp(ms, this.fromMs, this.untilMs);
    if (wasPlaying) this.play();
  }
}

/** The moment of the sound that is leaving the loudspeaker now. */
function heardS() {
  const { contextTime, performanceTime } = context.getOutputTimestamp();
  return performanceTime ? contextTime + (performance.now() - performanceTime) / 1000 : 0;
}
