// Completion of a typed word. Only Tab, an arrow or a click changes the text: "cat" never turns into "caterpillar".

import { made } from "./controls.js";

const MOST_SHOWN = 8;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

export class Completion {
  words = [];
  #matches = [];
  #at = 0;

  constructor(input, list) {
    Object.assign(this, { input, list });
    input.oninput = () => this.#offer(this.#matching());
    input.onblur = () => this.#offer([]);
    input.onkeydown = (event) => this.#press(event);
  }

  #matching() {
    const typed = folded(this.input.value);
    const rank = (word) => (folded(word) === typed ? 0 : folded(word).startsWith(typed) ? 1 : 2);
    const found = typed ? this.words.filter((word) => folded(word).includes(typed)) : [];
    return found.sort((one, other) => rank(one) - rank(other)).slice(0, MOST_SHOWN);
  }

  #offer(matches, at = 0) {
    [this.#matches, this.#at] = [matches, at];
    this.list.hidden = !matches.length;
    this.input.ariaExpanded = String(!this.list.hidden);
    this.list.replaceChildren(...matches.map((word, n) => {
      const onmousedown = (event) => {
        event.preventDefault();
        this.#take(word);
      };
      return made("li", { role: "option", ariaSelected: String(n === at), onmousedown }, word);
    }));
  }

  #take(word) {
    this.input.value = word;
    this.#offer([]);
  }

  #press(event) {
    const [matches, step] = [this.#matches, { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    // Enter that is held down would answer the page's question before anybody has read it.
    if (event.key === "Enter" && event.repeat) event.preventDefault();
    if (!matches.length || event.shiftKey || !(step || event.key === "Tab")) return;
    event.preventDefault();
    if (!step) return this.#take(matches[this.#at]);
    this.#offer(matches, (this.#at + step + matches.length) % matches.length);
    this.input.value = matches[this.#at];
  }
}
