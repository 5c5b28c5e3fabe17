// Menus that write tests, in the language of `eyespy heatmap --where`.

import { button, make, recall } from "./common.js";

const added = { trials: new Set(), maps: new Set() };

/** `kind` is trials or maps, `offer` has its columns and usual menus, and `change` takes new tests. */
export async function filters(kind, offer, tests, change, id) {
  const tested = tests.map((test) => test.split(/[<>]?=/)[0]).filter((name) => offer.columns.includes(name));
  const columns = [...new Set([...offer.menus, ...added[kind], ...tested])];
  const menus = await Promise.all(columns.map((column) => recall(`${kind}/menu`, { column })));
  const unshown = new Set(tests);

  function control(tag, start, fits, properties, ...children) {
    const test = tests.find((each) => each.startsWith(start) && fits(each.slice(start.length)));
    unshown.delete(test);
    const element = make(tag, { id: `${id}-${start}`, className: test ? "set" : "", ...properties }, ...children);
    element.value = test?.slice(start.length) ?? "";
    element.onchange = () =>
      change([...tests.filter((each) => each !== test), ...(element.value ? [start + element.value] : [])]);
    return element;
  }

  function labelled({ column, values, range }) {
    if (values) {
      const options = values.map((value) => new Option(value === "()" ? "(empty)" : value, value));
      const fits = (value) => values.includes(value);
      return make("label", {}, column, control("select", `${column}=`, fits, {}, new Option("any", ""), options));
    }
    const edge = (sign, placeholder = "") =>
      control("input", column + sign, (text) => isFinite(text), { type: "number", step: "any", placeholder, ariaLabel: column + sign });
    return make("label", {}, `${column} from, to`, make("span", {}, edge(">=", range[0]), " ", edge("<=", range[1])));
  }

  const shown = menus.map(labelled);
  const others = offer.columns.filter((name) => !columns.includes(name)).sort();
  const more = make("select", { id: `${id}-more` }, new Option("column…", ""), others.map((name) => new Option(name)));
  const add = button("Add", async () => {
    if (!more.value) return more.focus();
    added[kind].add(more.value);
    const again = await filters(kind, offer, tests, change, id);
    form.replaceWith(again);
    again.querySelector(`[id^="${CSS.escape(`${id}-${more.value}`)}"]`)?.focus();
  });
  const typed = make("input", { id: `${id}-typed`, placeholder: "trial>10", size: 10, autocomplete: "off" });
  typed.onkeydown = ({ key }) => {
    if (key === "Enter" && typed.value.trim()) change([...tests, typed.value.trim()]);
  };
  const chips = [...unshown].map((test) =>
    button(`${test} ×`, () => change(tests.filter((each) => each !== test)), { className: "set", ariaLabel: `Remove ${test}` }),
  );
  const form = make("div", { className: "filters" }, shown,
    make("label", {}, "another menu", make("span", {}, more, " ", add)), make("label", {}, "or type a test", typed), chips);
  return form;
}
