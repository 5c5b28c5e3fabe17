// Coded frames and sound as an MP4 file (ISO/IEC 14496-12). Parts are nested lists of bytes.

const RATE = 48_000; // ticks a second, which is also the sound's rate

const u16 = (...values) => values.map((value) => [(value >> 8) & 255, value & 255]);
const u32 = (...values) => values.map((value) => u16(value >>> 16, value));
const letters = (text) => [...text].map((letter) => letter.charCodeAt(0));
const zeros = (n) => Array(n).fill(0);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const sizes = (chunks) => chunks.map(({ data }) => data.length);
const UPRIGHT = u32(1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30);

function box(name, ...parts) {
  const bytes = parts.flat(Infinity);
  return [u32(8 + bytes.length), letters(name), bytes];
}

const table = (name, rows) => box(name, u32(0, rows.length), rows);
const descriptor = (tag, ...parts) => [tag, parts.flat(Infinity).length, parts];

function pictureEntry({ codec, width, height, description }) {
  const [name, settings] = codec.startsWith("avc1")
    ? ["avc1", box("avcC", description)]
    : ["vp09", box("vpcC", u32(1 << 24), [0, 40, 0x82, 2, 2, 2], u16(0))]; // level 4, 8 bits, 4:2:0
  return box(name, zeros(6), u16(1), zeros(16), u16(width, height), u32(72 << 16, 72 << 16, 0), u16(1), zeros(32), u16(24, -1), settings);
}

function soundEntry({ codec }) {
  const aac = descriptor(4, [0x40, 0x15], zeros(11), descriptor(5, [0x11, 0x88])); // low complexity, 48 kHz, mono
  const [name, settings] = codec === "opus"
    ? ["Opus", box("dOps", [0, 1], u16(312), u32(RATE), zeros(3))] // mono, with the coder's delay in samples
    : ["mp4a", box("esds", u32(0), descriptor(3, zeros(3), aac, descriptor(6, 2)))];
  return box(name, zeros(6), u16(1), zeros(8), u16(1, 16, 0, 0), u32(RATE << 16), settings);
}

function trak({ format, chunks }, id, offset, length) {
  const { width = 0, height = 0 } = format, isSound = !width;
  const starts = chunks.map(({ timestamp }) => Math.round(((timestamp - chunks[0].timestamp) * RATE) / 1e6));
  const lengths = starts.map((start, at) => Math.max(1, (starts[at + 1] ?? length) - start));
  const samples = box("stbl",
    table("stsd", [isSound ? soundEntry(format) : pictureEntry(format)]),
    table("stts", lengths.map((each) => u32(1, each))),
    isSound ? [] : table("stss", chunks.flatMap(({ type }, at) => (type === "key" ? [u32(at + 1)] : []))),
    table("stsc", [u32(1, chunks.length, 1)]),
    box("stsz", u32(0, 0, chunks.length), sizes(chunks).map((size) => u32(size))),
    table("stco", [u32(offset)]));
  return box("trak",
    box("tkhd", u32(3, 0, 0, id, 0, length, 0, 0), u16(0, 0, isSound ? 256 : 0, 0), UPRIGHT, u32(width << 16, height << 16)),
    box("mdia",
      box("mdhd", u32(0, 0, 0, RATE, sum(lengths)), u16(0x55c4, 0)), // no language
      box("hdlr", u32(0, 0), letters(isSound ? "soun" : "vide"), zeros(13)),
      box("minf", isSound ? box("smhd", u32(0, 0)) : box("vmhd", u32(1, 0, 0)), box("dinf", table("dref", [box("url ", u32(1))])), samples)));
}

/** Each track has its coder's `format`, and `chunks` with a type, a timestamp in µs and data. */
export function mp4(tracks, seconds) {
  const bytes = (...parts) => Uint8Array.from(parts.flat(Infinity));
  const length = Math.round(seconds * RATE), trackSizes = tracks.map(({ chunks }) => sum(sizes(chunks)));
  const head = bytes(box("ftyp", letters("mp42"), u32(0), letters("isommp42")), u32(8 + sum(trackSizes)), letters("mdat"));
  const index = box("moov",
    box("mvhd", u32(0, 0, 0, RATE, length, 1 << 16), u16(256), zeros(10), UPRIGHT, zeros(24), u32(tracks.length + 1)),
    tracks.map((track, at) => trak(track, at + 1, head.length + sum(trackSizes.slice(0, at)), length)));
  return new Blob([head, ...tracks.flatMap(({ chunks }) => chunks.map(({ data }) => data)), bytes(index)], { type: "video/mp4" });
}
