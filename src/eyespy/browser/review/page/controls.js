// Buttons with their keys, and other small parts of the page.

export const element = (id) => document.getElementById(id);

export function made(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function tell(text, kind = "") {
  Object.assign(element("notice"), { textContent: text, className: kind });
}

const bound = new WeakMap();

/** Return a button that runs ``action``, as do its keys while it is on the page. */
export function button(label, keys, action) {
  const name = { " ": "Space", ",": "comma", ".": "full stop", "-": "minus" }[keys[0]] ?? keys[0];
  const node = made("button", {}, label, name && name !== label ? made("kbd", {}, name) : "");
  // A clicked button must not keep the focus, or Space would press it again.
  node.onmousedown = (event) => event.preventDefault();
  node.onclick = action;
  bound.set(node, keys);
  return node;
}

/** Find a key's button by what the key types, since layouts differ. Other alphabets go by its place. */
export function buttonFor({ key, code }) {
  const buttons = [...document.querySelectorAll("button")].filter((node) => node.offsetParent);
  const find = (name) => buttons.find((node) => bound.get(node)?.includes(name));
  const foreign = /^(?!\p{Script=Latin})\p{L}$/u.test(key) && code.startsWith("Key");
  return find(key) ?? find(key.toLowerCase()) ?? (foreign && find(code.at(-1).toLowerCase()));
}
