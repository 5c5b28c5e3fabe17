// The table of trials.

import { address, ask, button, cell, count, go, make, notes, study } from "./common.js";
import { filters } from "./filters.js";

/** Return a page of trials. `listing` chooses them, and `change` takes new parameters. */
export async function trialTable(listing, change) {
  const { n, ids, rows, page_rows } = await ask("trials", listing);
  const [sort, first] = [listing.get("sort"), +listing.get("first")];
  const heads = study.columns.map((name) => {
    const ariaSort = { [name]: "ascending", [`-${name}`]: "descending" }[sort];
    const text = name + ({ ascending: " ▲", descending: " ▼" }[ariaSort] ?? "");
    const resort = () => change({ sort: sort === name ? `-${name}` : name, first: null });
    const isStop = ariaSort || (!sort && name === study.columns[0]);
    return make("th", { ariaSort }, button(text, resort, { id: `sort-${name}`, tabIndex: isStop ? 0 : -1 }));
  });
  const lines = rows.map((row, index) => {
    const link = make("a", { href: address("trial", listing, { id: ids[index] }), id: `row-${ids[index]}`, tabIndex: index ? -1 : 0 });
    const cells = study.columns.map((name) => {
      const className = name === "flags" ? "flag" : typeof row[name] === "number" ? "number" : "";
      return make("td", { className }, cell(row[name]));
    });
    link.append(...cells[0].childNodes);
    cells[0].append(link);
    return make("tr", { onclick: (event) => event.target === link || link.click() }, cells);
  });
  const table = make("table", { onkeydown: byArrows }, make("thead", {}, make("tr", {}, heads)), make("tbody", {}, lines));
  const turn = (text, to) =>
    button(text, () => change({ first: to }), { id: `page-${text}`, disabled: to < 0 || to >= n, hidden: n <= page_rows });
  const span = n > page_rows ? `; here ${first + 1} to ${first + rows.length}` : "";
  return [
    make("div", { className: "bar" }, make("strong", { id: "count" }, count(n, "trial") + span),
      turn("Earlier", first - page_rows), turn("Later", first + page_rows),
      make("span", { className: "soft", hidden: !n }, "Click a heading to sort, or a row to open it. Arrow keys move, and Enter chooses.")),
    make("div", { className: "rows", tabIndex: -1, hidden: !n }, table),
  ];
}

function byArrows(event) {
  const [head, line] = [event.target.closest("th"), event.target.closest("tbody tr")];
  const next = {
    ArrowLeft: head?.previousSibling, ArrowRight: head?.nextSibling,
    ArrowUp: line?.previousSibling, ArrowDown: line?.nextSibling,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a, button").focus();
}

export async function trialsView(parameters) {
  const change = (changes) => go("trials", parameters, changes);
  const [menus, table] = await Promise.all([
    filters("trials", study, parameters.getAll("where"), (where) => change({ where, first: null }), "trials"),
    trialTable(parameters, change).catch((fault) => [make("p", { className: "fault" }, fault.message)]),
  ]);
  const warnings = notes(study.warnings, "the sessions", "flag");
  const whole = parameters.has("at") && button("Only trials from a place on a map ×", () => change({ at: null, near: null }));
  return (main) => {
    const across = study.scrolledAcross ?? 0;
    main.append(...[warnings, menus, whole && make("div", {}, whole), ...table].filter(Boolean));
    table[1]?.addEventListener("scroll", ({ target }) => (study.scrolledAcross = target.scrollLeft));
    table[1]?.scrollTo(across, 0);
    document.getElementById(`row-${study.lastTrial}`)?.focus();
    study.lastTrial = null;
  };
}
