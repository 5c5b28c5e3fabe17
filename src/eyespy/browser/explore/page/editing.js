// The forms of the four decisions. The pointer only fills them in, so the keyboard can do it all.

import { attempt, byId, onScreen, say } from "./common.js";
import { decide } from "./decisions.js";
import { boxOf, shiftOf } from "./stage.js";

const SIDES = ["left", "top", "right", "bottom"];

/** Return `open(kind)`, and `close()` and `mayLeave()`, which refuse while there is something unsaved. */
export function editing(trial, stage, redraw, fixationNow, signal) {
  const form = byId("edit"), fields = form.elements, tools = [...byId("tools").children];
  const numbers = (names) => names.map((name) => fields[name].valueAsNumber);
  const fill = (names, values) => names.forEach((name, at) => (fields[name].value = +values[at].toFixed(1)));
  const areas = trial.areas.filter((area, at) => trial.areas.findIndex((other) => other.area_id === area.area_id) === at);
  const chosenArea = () => areas.find((area) => String(area.area_id) === fields.area_id.value);
  const nameOf = (area) => area.text ?? area.area ?? String(area.area_id);
  let kind = null, isChanged = false, drag = null;

  const changes = {
    exclude: () => ({ reason: fields.reason.value }),
    shift: () => ({ x_px: fields.x_px.valueAsNumber, y_px: fields.y_px.valueAsNumber }),
    area: () => ({ area_id: chosenArea()?.area_id, name: fields.label.value, shape: fields.shape.value, box_px: numbers(SIDES) }),
    line() {
      const [first, last] = numbers(["first", "last"]).sort((a, b) => a - b);
      const starts_tracker_ms = trial.fixations.slice(first - 1, last).map((each) => each.start_ms);
      return { starts_tracker_ms, line: fields.to_line.valueAsNumber };
    },
  };

  function preview() {
    const [left_px, top_px, right_px, bottom_px] = numbers(SIDES);
    stage.draft = {
      area: { area: { area: fields.label.value, shape: fields.shape.value, left_px, top_px, right_px, bottom_px } },
      shift: { shift: numbers(["x_px", "y_px"]).map((px) => px || 0) },
      line: { chosen: numbers(["first", "last"]).map((number) => number - 1).sort((a, b) => a - b) },
    }[kind] ?? {};
    redraw();
  }

  function changed() {
    isChanged = true;
    preview();
  }

  function mayLeave() {
    if (isChanged) say("This decision is not saved. Save it, or cancel it with Esc.", true);
    return !isChanged;
  }

  function open(wanted) {
    if (wanted && (tools.find((tool) => tool.value === wanted).disabled || !mayLeave())) return;
    say("");
    [kind, isChanged, form.hidden] = [wanted, false, !wanted];
    byId("view").classList.toggle("editing", Boolean(kind) && kind !== "exclude");
    for (const tool of tools) tool.ariaPressed = String(tool.value === kind);
    for (const part of form.querySelectorAll("fieldset")) part.disabled = part.name !== kind;
    fields.label.disabled = fields.shape.disabled = false;
    fill(["x_px", "y_px"], shiftOf(trial));
    if (kind === "line") fields.first.value = fields.last.value = fixationNow() + 1 || "";
    preview();
    const first = form.querySelector("fieldset:enabled :is(input, select)");
    first?.focus();
    first?.select?.();
  }

  function close() {
    if (mayLeave()) form.reset();
    return !isChanged;
  }

  fields.area_id.append(new Option("a new one", ""), ...areas.map((area) => new Option(`${area.area_id} ${nameOf(area)}`, area.area_id)));
  fields.area_id.oninput = () => {
    const area = chosenArea();
    fields.label.disabled = fields.shape.disabled = Boolean(area);
    fields.label.value = area ? nameOf(area).slice(0, 200) : "";
    fields.shape.value = area?.shape === "ellipse" ? "ellipse" : "rectangle";
    if (area) fill(SIDES, boxOf(area));
  };
  fields.first.max = fields.last.max = trial.fixations.length;
  fields.to_line.max = trial.n_lines;
  fields.alike.parentNode.hidden = !trial.n_alike;
  byId("alike").textContent = `In every trial of this stimulus (${trial.n_alike} so far)`;
  const isIdle = { exclude: false, area: !trial.facts.recording, shift: !trial.fixations.length, line: !trial.fixations.length || trial.n_lines < 2 };
  for (const tool of tools) Object.assign(tool, { disabled: isIdle[tool.value], onclick: () => open(tool.value) });

  form.oninput = changed;
  form.onreset = () => open(null);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (form.inert) return;
    if (!isChanged) return say("Nothing is changed yet. Drag on the screen or type the numbers, or cancel with Esc.", true);
    const focused = document.activeElement;
    form.inert = true;
    const proposal = { trial: trial.id, alike: fields.alike.checked, change: { kind, ...changes[kind]() } };
    attempt(() => decide(proposal, () => form.reset()).finally(() => {
      form.inert = false;
      if (isChanged) focused.focus(); // it was refused, and waits to be corrected
    }));
  };

  const { canvas } = stage;
  canvas.onpointerdown = (event) => {
    const [x, y] = onScreen(stage.fit, event);
    if (kind === "line") {
      const distances = stage.places.map((place) => Math.hypot(place[0] - x, place[1] - y) || Infinity);
      const number = distances.indexOf(Math.min(...distances)) + 1;
      fill(event.shiftKey && fields.first.value ? ["last"] : ["first", "last"], [number, number]);
      event.preventDefault();
      fields.to_line.focus();
      changed();
    } else if (kind === "area" || kind === "shift") {
      const names = kind === "area" ? SIDES : ["x_px", "y_px"];
      drag = { x, y, names, before: numbers(names).map((px) => px || 0) };
      event.preventDefault();
      canvas.setPointerCapture(event.pointerId);
    }
  };
  canvas.onpointermove = (event) => {
    if (!drag) return;
    const [x, y] = onScreen(stage.fit, event);
    const box = [Math.min(x, drag.x), Math.min(y, drag.y), Math.max(x, drag.x), Math.max(y, drag.y)];
    const moved = drag.before.map((px, at) => px + Math.round(at % 2 ? y - drag.y : x - drag.x));
    fill(drag.names, kind === "area" && !chosenArea() ? box.map(Math.round) : moved);
    changed();
  };
  canvas.onpointerup = canvas.onpointercancel = () => {
    // In the menu of areas, Enter would open the menu and save nothing.
    if (drag && kind === "area") (chosenArea() ? fields.left : fields.label).focus();
    drag = null;
  };

  signal.addEventListener("abort", () => {
    if (isChanged && !form.inert) queueMicrotask(() => say("The decision that you left was not saved.", true));
  });
  addEventListener("beforeunload", (event) => isChanged && event.preventDefault(), { signal });
  addEventListener("click", (event) => event.target.closest("a[href^='#']") && !mayLeave() && event.preventDefault(), { signal });
  return { open, close, mayLeave };
}
