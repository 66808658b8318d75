// The page's screens. Text goes in as text, never as HTML.

import { chosenButton } from "./input.js";

/** Shows one screen, with its data-field elements filled in. */
export function show(name, fields = {}) {
  const screen = document.getElementById(name);
  if (screen.hidden) {
    document.activeElement?.blur();
    for (const other of document.querySelectorAll(".screen")) other.hidden = other !== screen;
    document.body.dataset.screen = name;
    scrollTo(0, 0);
  }
  for (const [field, content] of Object.entries(fields)) {
    screen.querySelector(`[data-field="${field}"]`).replaceChildren(...[content].flat());
  }
  return screen;
}

export const ask = (name, fields, signal) => chosenButton(show(name, fields), signal);

/** The question, with the class in bold. */
export function questionNodes({ question, target }) {
  const start = question.lastIndexOf(`${target} in the next image`);
  const bold = Object.assign(document.createElement("strong"), { textContent: target });
  return [question.slice(0, start), bold, question.slice(start + target.length)];
}

export function showStatus({ stage, answered, planned, offline }) {
  const isWorking = ["practice", "qualifying", "main"].includes(stage);
  document.getElementById("status").hidden = !isWorking;
  document.getElementById("offline").hidden = !offline;
  if (!isWorking) return;
  Object.assign(document.getElementById("progress"), { max: planned, value: answered });
  const label = { practice: "Practice", qualifying: "First questions", main: "Questions" }[stage];
  document.getElementById("count").textContent = `${label}: ${Math.min(answered, planned)} of ${planned}`;
}

export function showEnd({ stage, completion }) {
  const screen = show("end", { code: completion.code });
  for (const part of screen.querySelectorAll("[data-outcome]")) part.hidden = part.dataset.outcome !== stage;
  const back = screen.querySelector("#return");
  back.hidden = !completion.url;
  if (completion.url) back.querySelector("a").href = completion.url;
}
