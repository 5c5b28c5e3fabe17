// A voice at another pace and its own pitch: overlap-add of similar waveforms (Verhelst and Roelands 1993).

const HOP_S = 0.012;
const REACH_S = 0.006; // half the period of a low voice
const COARSE_HZ = 8000;

/** Return the sound as it is at `pace` times its speed. */
export function stretched(buffer, pace) {
  if (pace === 1) return buffer;
  const { sampleRate } = buffer, given = buffer.getChannelData(0);
  const [hop, reach, step] = [HOP_S, REACH_S, 1 / COARSE_HZ].map((s) => Math.round(s * sampleRate));
  const result = new AudioBuffer({ length: Math.ceil(given.length / pace), sampleRate });
  const made = result.getChannelData(0), last = given.length - hop;

  /** Return the start near `due` whose wave is most like the one at `following`. */
  function bestStart(due, following) {
    let [best, most] = [due, 0];
    for (let start = Math.max(0, due - reach); start <= Math.min(last, due + reach); start += step) {
      let likeness = 0;
      for (let at = 0; at < hop; at += step) likeness += given[start + at] * given[following + at];
      if (likeness > most) [best, most] = [start, likeness];
    }
    return best;
  }

  // Each piece fades in while the sound that would have followed the one before it fades out.
  for (let first = 0, following = 0; first < made.length && last >= 0; first += hop) {
    const due = Math.min(last, Math.max(0, Math.round((first + hop) * pace) - hop));
    const start = bestStart(due, following);
    for (let at = 0; at < hop; at++) made[first + at] = (given[following + at] * (hop - at) + given[start + at] * at) / hop;
    following = Math.min(last, start + hop);
  }
  return result;
}
