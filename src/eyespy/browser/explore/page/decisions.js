// Saving decisions, listing them and taking them back.

import { address, ask, button, count, make, say, study } from "./common.js";
import { forgetMenus } from "./filters.js";

export async function decide(proposal) {
  const { n } = await ask("decisions", "", { method: "POST", body: JSON.stringify(proposal) });
  const done = `${proposal.change.kind === "undo" ? "Undone" : "Saved"} for ${count(n, "trial")}.`;
  say(`${done} Measuring again…`);
  forgetMenus();
  study.revision = (study.revision ?? 0) + 1;
  Object.assign(study, await ask("study"));
  await study.refresh(`${done} The next analysis obeys it.`);
}

export function decisionItems(decisions, isLinked) {
  return decisions.map(({ made, text, n, ids }) => {
    const links = isLinked ? ids.map((id) => make("a", { href: address("trial", "", { id }) }, id)) : [];
    const facts = [n > 1 && count(n, "trial"), new Date(made).toLocaleString()].filter(Boolean).join(", ");
    const undo = button("Undo", () => decide({ change: { kind: "undo", of: made } }), { ariaLabel: `Undo: ${text}` });
    return make("li", {}, make("div", {}, text, make("div", { className: "soft" }, links, facts)), undo);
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
