// The one clock of a replay. While there is sound, it is the sound card's.

import { clamp } from "./common.js";
import { stretched } from "./stretch.js";

const LEAD_S = 0.05, RATE_HZ = 48_000;
const SLOWEST_STRETCHED = 0.25; // slower speech is no longer speech, and would fill the memory
let context;

/** Decoding needs no sound card and no click. */
export const decoded = (wav) => new OfflineAudioContext(1, 1, RATE_HZ).decodeAudioData(wav);

export class Player {
  speed = 1;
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
    const source = this.#source(context), startS = context.currentTime + LEAD_S;
    this.#start(source, this.#restingMs, startS);
    this.#run = { clockS: heardS, startS, speed, source };
  }

  /** Return the sound of some seconds of replay, without playing it. */
  rendered(fromMs, seconds) {
    const offline = new OfflineAudioContext(1, Math.ceil(seconds * RATE_HZ), RATE_HZ);
    this.#start(this.#source(offline), fromMs, 0);
    return offline.startRendering();
  }

  #source(card) {
    const { speed, sound } = this, pace = speed < SLOWEST_STRETCHED ? 1 : speed;
    if (this.#paced.pace !== pace) this.#paced = { pace, buffer: stretched(sound.buffer, pace) };
    const source = new AudioBufferSourceNode(card, { buffer: this.#paced.buffer, playbackRate: speed / pace / sound.speed });
    source.connect(card.destination);
    return source;
  }

  /** Have the trial's moment `ms` sound at the card's time `startS`. */
  #start(source, ms, startS) {
    const intoS = (ms - this.sound.start_ms) / 1000;
    source.start(startS + Math.max(0, -intoS) / this.speed, Math.max(0, intoS) / this.sound.speed / this.#paced.pace);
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
