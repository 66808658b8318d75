// Keeping what is typed from being lost, and bringing a form's errors into view.

import { csrfToken } from "./session.js";

const wasRefused = Boolean(document.querySelector("[data-posted]")); // so its fields hold what was typed, as their defaults
let sent = null;

function isEdited(field) {
  if (field.matches("[type=hidden], [readonly], [data-part]")) return false;
  if (field.matches("[type=checkbox], [type=radio]")) return field.checked !== field.defaultChecked;
  if (field.matches("select")) return field.selectedIndex > -1 && field.selectedIndex !== Math.max(0, [...field.options].findLastIndex((each) => each.defaultSelected));
  return field.value !== field.defaultValue;
}

const isUnsaved = (within) => wasRefused || [...within.querySelectorAll("input, select, textarea")].some(isEdited);

/** Whether a reload would lose something that was entered, or break off a form that is on its way. */
export const holdsInput = () => sent?.method === "post" || isUnsaved(document);

function reveal(element) {
  for (let folded = element; (folded = folded.parentElement?.closest("details")); ) folded.open = true;
}

/** As `howhard/web/field_errors.py` says it where the server refuses. */
function outOfRange({ min, max, valueAsNumber: value }) {
  const [least, most, typed, share] = [min, max, value, value / 100].map((each) => Number(each).toLocaleString("en", { maximumSignificantDigits: 12 }));
  if (!min || !max) return `Enter a number of ${min ? `${least} or more` : `${most} or less`}.`;
  const isPercentage = max <= 1 && value > 1 && min <= value / 100 && value / 100 <= max;
  return `Enter a number from ${least} to ${most}.${isPercentage ? ` For ${typed}%, enter ${share}.` : ""}`;
}

export function watchForms() {
  addEventListener("submit", (event) => {
    const token = event.target.elements.csrfmiddlewaretoken;
    if (token) token.value = csrfToken();
    sent = event.defaultPrevented ? null : event.target;
  });
  addEventListener("beforeunload", (event) => {
    if ([...document.querySelectorAll("form[data-unsaved]")].some((form) => form !== sent && isUnsaved(form))) event.preventDefault();
  });
  addEventListener("pagehide", () => (sent = null));
  addEventListener("input", ({ target }) => {
    sent = null;
    if (target.type === "number") target.setCustomValidity("");
  });
  addEventListener("invalid", ({ target }) => {
    reveal(target); // a browser says nothing of a field that it cannot show
    if (target.validity.rangeOverflow || target.validity.rangeUnderflow) target.setCustomValidity(outOfRange(target));
  }, true);

  const problems = [...document.querySelectorAll("[data-problem]")];
  problems.forEach(reveal);
  problems[0]?.closest(".field")?.querySelector("input:not([type=hidden]), select, textarea")?.focus({ preventScroll: true });
  if (problems.length) history.replaceState(history.state, "", location.pathname + location.search); // or the browser scrolls on to the fragment
  problems[0]?.scrollIntoView({ block: "center" });
}
