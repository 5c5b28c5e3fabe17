// Saving decisions, listing them and taking them back.

import { address, ask, button, count, forget, make, say, study } from "./common.js";

/** Save a decision, call `saved`, and show the view again with it. */
export async function decide(proposal, saved) {
  await ask("decisions", "", { method: "POST", body: JSON.stringify(proposal) });
  saved?.();
  const done = proposal.change.kind === "undo" ? "Undone." : "Saved.";
  say(`${done} Measuring again…`);
  forget();
  Object.assign(study, await ask("study").catch((fault) => Promise.reject(new Error(`${done} ${fault.message}`))));
  await study.refresh(`${done} The next analysis obeys it.`);
}

export function decisionItems(decisions, isLinked) {
  return decisions.map(({ made, text, ids, task, stimulus }) => {
    const links = isLinked ? ids.map((id) => make("a", { href: address("trial", "", { id }) }, id)) : [];
    const where = [`task=${task}`, `stimulus=${stimulus}`];
    if (stimulus) links.push(make("a", { href: address("trials", "", { where }) }, `every trial of ${stimulus}`));
    const undo = button("Undo", () => decide({ change: { kind: "undo", of: made } }), { ariaLabel: `Undo: ${text}` });
    const when = new Date(made).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    return make("li", {}, make("div", {}, text, make("div", { className: "soft" }, links, when)), undo);
  });
}

export async function decisionsView() {
  const decisions = await ask("decisions");
  const help = decisions.length
    ? "They are kept under review/, and the next 'eyespy analyze' obeys and counts them."
    : "Open a trial to exclude it, to draw or move an area, to shift its gaze or to mend its lines.";
  return (main) => main.append(
    make("h2", {}, count(decisions.length, "decision")),
    make("p", { className: "soft" }, help),
    make("ul", { className: "decisions" }, decisionItems(decisions, true)),
  );
}
