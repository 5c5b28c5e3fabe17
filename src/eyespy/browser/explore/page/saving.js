// A trial as a picture or a video: the screen above its traces.

import { colour, make, say, study } from "./common.js";
import { mp4 } from "./mp4.js";

// Programs for slides play H.264 and AAC, which not every browser can make.
const PICTURE_CODECS = ["avc1.42e028", "vp09.00.40.08"], SOUND_CODECS = ["mp4a.40.2", "opus"];
const FRAME_HZ = 30, LARGEST_PX = [1920, 1080];

export const fileName = (trial, suffix) => `${trial.id.replaceAll("/", "_")}.${suffix}`;

/** Draw on a new sheet, or fit the picture into a video's, whose size must not change. */
export function composed(stage, traces, sheet) {
  const margin = Math.round(12 * devicePixelRatio);
  const [width, height] = [stage.width + 2 * margin, stage.height + traces.height + 4 * margin];
  sheet ??= make("canvas", { width, height });
  const pen = sheet.getContext("2d"), scale = Math.min(sheet.width / width, sheet.height / height);
  pen.resetTransform();
  Object.assign(pen, { fillStyle: colour("paper") }).fillRect(0, 0, sheet.width, sheet.height);
  pen.scale(scale, scale);
  pen.drawImage(stage, margin, 2 * margin);
  pen.drawImage(traces, margin, stage.height + 3 * margin);
  Object.assign(pen, { fillStyle: colour("orange"), textAlign: "right", font: `${margin}px system-ui, sans-serif` });
  pen.fillText(study.banner, width - margin, 1.4 * margin);
  return sheet;
}

/**
 * Return a video of what `paint(s, sheet)` draws for each moment, with the `sound` if there is one.
 * It is made frame by frame, since a recording of the replay loses frames on a busy computer.
 */
export async function film(seconds, paint, sound, signal) {
  const first = paint(0), scale = Math.min(1, LARGEST_PX[0] / first.width, LARGEST_PX[1] / first.height);
  const [width, height] = [first.width, first.height].map((px) => 2 * Math.ceil(Math.floor(scale * px) / 2)); // coders need even sides
  const sheet = make("canvas", { width, height }), nFrames = Math.ceil(seconds * FRAME_HZ);
  function* frames() {
    for (let n = 0; n < nFrames; n++) {
      signal.throwIfAborted();
      if (n % FRAME_HZ === 0) say(`Making the video: ${Math.round((100 * n) / nFrames)}%. Esc cancels.`);
      const times = { timestamp: Math.round((1e6 * n) / FRAME_HZ), duration: Math.round(1e6 / FRAME_HZ) };
      yield [new VideoFrame(paint(n / FRAME_HZ, sheet), times), { keyFrame: n % (2 * FRAME_HZ) === 0 }];
    }
  }
  const tracks = [await coded(window.VideoEncoder, PICTURE_CODECS, { width, height, framerate: FRAME_HZ, bitrate: 4e6 }, frames())];
  if (sound) {
    const format = { sampleRate: sound.sampleRate, numberOfChannels: 1 };
    const whole = new AudioData({ ...format, format: "f32", numberOfFrames: sound.length, timestamp: 0, data: sound.getChannelData(0) });
    tracks.push(await coded(window.AudioEncoder, SOUND_CODECS, { ...format, bitrate: 96_000 }, [[whole]]));
  }
  return mp4(tracks, nFrames / FRAME_HZ);
}

/** Return a track in the first of the codecs that the browser has. */
async function coded(Encoder, codecs, settings, inputs) {
  const offers = await Promise.all(codecs.map((codec) => Encoder?.isConfigSupported({ codec, ...settings })));
  const format = offers.find((offer) => offer?.supported)?.config, chunks = [];
  if (!format) throw new Error("This browser cannot make the video. Use a current Chrome, Edge or Firefox.");
  let wake, fault;
  const encoder = new Encoder({
    output(chunk, { decoderConfig } = {}) {
      if (decoderConfig?.description) format.description = [...new Uint8Array(decoderConfig.description)];
      chunks.push({ type: chunk.type, timestamp: chunk.timestamp, data: new Uint8Array(chunk.byteLength) });
      chunk.copyTo(chunks.at(-1).data);
    },
    error({ message }) {
      fault = new Error(`The browser could not make the video: ${message}`);
      wake?.();
    },
  });
  encoder.configure(format);
  try {
    for (const [input, options] of inputs) {
      encoder.encode(input, options);
      input.close();
      while (encoder.encodeQueueSize > 2 && !fault) await new Promise((done) => (encoder.ondequeue = wake = done));
      if (fault) throw fault;
    }
    await encoder.flush();
  } finally {
    if (encoder.state !== "closed") encoder.close();
  }
  return { format, chunks };
}
