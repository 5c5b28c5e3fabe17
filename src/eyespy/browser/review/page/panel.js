// What the page says and offers beside the sound: for a single answer, a lost one, or a word among others.

import { button, element, made } from "./controls.js";

export const named = ([who, trial, prompt]) => `${who}, trial ${trial}, answer ${prompt}`;

export function worded({ answer, inaudible }, shown) {
  if (inaudible) return "cannot be heard";
  return answer === "" ? "speech" : answer ?? (shown.words ? "no word" : "no answer");
}

function lostPanel(shown) {
  return {
    advice: `${shown.lost} Restore it from a backup and start eyespy review again, or else leave the answer out: ` +
      "it then counts as neither right nor wrong, and the report says so.",
    choices: shown.words ? [] : [["Cannot be heard", ["?"], { inaudible: true }]],
    spellings: [],
  };
}

function answerPanel(shown, list) {
  const keyed = list.filter(({ key }) => key);
  const [speech, type] = [`the first answer word after the ${shown.cue}`, "type it and press Enter"];
  return {
    advice: shown.only_timed
      ? "Check that the first edge is where speech starts, then type what was said. The full stop saves the times alone."
      : `${shown.edges_ms ? "Check that the edges enclose" : "Drag across, or mark with the arrow keys,"} ${speech}, then ${keyed.length ? "press its key" : type}.`,
    choices: [
      ...keyed.map(({ answer, key }) => [answer, [key], { answer }]),
      ...(shown.only_timed ? [["Speech", ["."], { answer: "" }]] : []),
      ["No answer", ["-", "Delete"], { answer: null }],
      ["Cannot be heard", ["?"], { inaudible: true }],
    ],
    spellings: list.flatMap(({ answer, said }) => [...said, answer]),
    keyed: keyed.length > 0,
  };
}

function wordPanel(shown) {
  const [said] = shown.words[shown.word] ?? [];
  const missing = shown.context.filter((row) => !row.spoken && row.word === shown.word);
  const isStart = shown.context.some((row) => row.word === shown.word && row.onset_doubtful && row.status !== "doubtful");
  return {
    advice: said === undefined
      ? "No word was heard. If there is one, mark it and type it."
      : `Check ${isStart ? "where the word starts" : "the word and its edges"}, or type what was said. ` + (missing.length
        ? "If a word shown as – was said, mark it and type it first: saving this one confirms the gap."
        : "Typing two words splits it."),
    choices: [
      ...(said ? [[`Keep “${said}”`, ["."], { answer: said }]] : []),
      [said === undefined ? "Nothing was said" : "Not a word", ["-", "Delete"], { answer: null }],
    ],
    spellings: shown.spellings,
  };
}

function contextWord(row, shown, showWord) {
  const said = row.spoken ? `${row.onset_doubtful ? "~" : ""}${row.said ?? "…"}` : "–";
  const node = button(said + (row.status === "doubtful" ? "?" : ""), [], () => showWord(row.word));
  if (row.match) node.append(made("small", {}, row.expected ?? "–"));
  node.className = `${row.status} ${row.match && row.match !== "right" ? "slip" : ""}`;
  return Object.assign(node, { tabIndex: -1, ariaCurrent: String(row.spoken && row.word === shown.word) });
}

/** Fill the page for ``shown``. Return the spellings to complete, and whether letters are keys. */
export function fillPanel(shown, list, { choose, showWord, type }) {
  const panel = shown.lost ? lostPanel(shown) : shown.words ? wordPanel(shown) : answerPanel(shown, list);
  const buttons = panel.choices.map(([label, keys, choice]) => button(label, keys, (click) => choose(choice, click)));
  if (!shown.lost) buttons.push(button(panel.keyed ? "Other word" : "Type", [","], type));
  if (shown.words?.length) {
    buttons.push(button("Word before", ["<"], () => showWord(shown.word - 1)));
    buttons.push(button("Word after", [">"], () => showWord(shown.word + 1)));
  }
  element("words").replaceChildren(...buttons);
  element("advice").textContent = panel.advice;
  element("place").textContent = named(shown.key) +
    (shown.words?.length ? `, word ${shown.word + 1} of ${shown.words.length}` : "");
  element("decision").textContent = [
    shown.decision && (shown.words && !shown.decision.answer ? "A word was removed here" : `Saved as: ${worded(shown.decision, shown)}`),
    shown.doubts && `${shown.doubts.length} in doubt`,
    shown.problem && `The recording is ${shown.problem}`,
  ].filter(Boolean).join(". ");
  const context = shown.context ?? [];
  const legend = made("span", {}, "Heard", context[0]?.match ? made("small", {}, "Expected") : "");
  element("context").replaceChildren(legend, ...context.map((row) => contextWord(row, shown, showWord)));
  element("context").hidden = !context.length;
  element("typed").hidden = element("view").parentElement.hidden = Boolean(shown.lost);
  element("answer").hidden = false;
  return { spellings: [...new Set(panel.spellings)], keyed: panel.keyed };
}
