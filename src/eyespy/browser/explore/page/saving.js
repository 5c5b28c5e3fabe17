// A trial as a picture or a video: the screen above its traces.

import { colour, download, make, say, study } from "./common.js";

// Programs for slides play H.264. Left to itself, a browser puts VP9 into an MP4.
const SILENT = ["video/mp4;codecs=avc1", "video/webm"];
const VOICED = ["video/mp4;codecs=avc1,mp4a.40.2", "video/mp4;codecs=avc1,opus", "video/webm"];
const LONGEST_START_MS = 3000;
export const fileName = (trial, suffix) => `${trial.id.replaceAll("/", "_")}.${suffix}`;

/** Draw on a new sheet, or fit the picture into a video's, whose size must not change. */
export function composed(stage, traces, sheet) {
  const even = (px) => 2 * Math.ceil(px / 2); // as video coders demand
  const margin = Math.round(12 * devicePixelRatio);
  const [width, height] = [even(stage.width + 2 * margin), even(stage.height + traces.height + 4 * margin)];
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

/** Start recording a canvas, with the sound that reaches `tap`. Return a function that ends it. */
export async function record(trial, sheet, tap, repaint) {
  const stream = new MediaStream([...sheet.captureStream(30).getTracks(), ...(tap?.stream.getTracks() ?? [])]);
  const mimeType = (tap ? VOICED : SILENT).find((format) => MediaRecorder.isTypeSupported(format));
  const recorder = new MediaRecorder(stream, { mimeType, videoBitsPerSecond: 4e6 });
  const recorded = new Promise((done) => (recorder.ondataavailable = ({ data }) => done(data)));
  // A coder starts only when it has been given frames and sound, and loses what comes before.
  const silence = tap && new ConstantSourceNode(tap.context, { offset: 0 });
  silence?.connect(tap);
  silence?.start();
  const feeding = setInterval(repaint, 30);
  await new Promise((done) => {
    recorder.onstart = done;
    setTimeout(done, LONGEST_START_MS);
    recorder.start();
  });
  clearInterval(feeding);
  say("Recording the video while the trial plays. Keep this tab in view; Space ends it early.");
  return async (isWanted) => {
    const hasFailed = recorder.state === "inactive";
    recorder.stop();
    silence?.stop();
    if (!isWanted) return;
    const data = !hasFailed && await recorded;
    if (data.size) download(data, fileName(trial, mimeType.match(/\/(\w+)/)[1]));
    else say("The browser made no video. Try again when the computer is less busy.", true);
  };
}
