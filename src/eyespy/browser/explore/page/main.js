// The address decides what is shown, so reload and Back work.
// A view fetches what it needs, and returns a function that shows it.

import { ask, attempt, byId, make, say, study } from "./common.js";
import { decisionsView } from "./decisions.js";
import { mapsView } from "./maps.js";
import { trialsView } from "./table.js";
import { trialView } from "./trial.js";

const VIEWS = { trials: trialsView, trial: trialView, maps: mapsView, decisions: decisionsView };
let leaving = new AbortController();
let latest = 0;

async function route(message = "") {
  const [, asked, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const name = Object.hasOwn(VIEWS, asked) ? asked : "trials";
  const parameters = new URLSearchParams(query);
  const [main, turn] = [byId("view"), ++latest];
  const show = await VIEWS[name](parameters).catch(
    (fault) => () => main.append(make("p", { className: "fault" }, fault.message)),
  );
  if (turn !== latest) return;
  const [focused, scrolled] = [document.activeElement.id, main.dataset.view === name ? main.scrollTop : 0];
  leaving.abort();
  leaving = new AbortController();
  main.replaceChildren();
  main.className = "";
  main.dataset.view = name;
  const tab = byId(`to-${name === "trial" ? "trials" : name}`);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = String(link === tab);
  if (name !== "trial") tab.href = `#${name}?${parameters}`;
  document.title = `${parameters.get("id") ?? tab.textContent} · ${study.title}`;
  say(message);
  const shown = show(main, leaving.signal);
  main.scrollTop = scrolled;
  if (!main.contains(document.activeElement)) byId(focused)?.focus({ preventScroll: true });
  await shown;
}

study.refresh = route;
attempt(async () => {
  Object.assign(study, await ask("study"));
  byId("title").textContent = study.title;
  byId("banner").textContent = study.banner;
  addEventListener("hashchange", () => attempt(() => route()));
  await route();
});
