// Keeping the Predict page up to date: it is fetched again, and each `data-part` that has changed is replaced.

import { paintRegions } from "./region_map.js";
import { isSignedOut, toSignIn } from "./session.js";

const POLL_MS = 1200;
const asSent = new Map([...document.querySelectorAll("[data-part]")].map((part) => [part.id, part.outerHTML]));
let [latest, timer, isDue] = [0, null, false];

/** Paints the maps that are new, and looks again soon if the server is at work. */
export function show() {
  for (const canvas of document.querySelectorAll("canvas[data-heat]")) {
    const [photo, heat] = [canvas.previousElementSibling, JSON.parse(canvas.dataset.heat)];
    delete canvas.dataset.heat;
    if (photo.complete && photo.naturalWidth) paintRegions(canvas, heat, photo);
    else photo.addEventListener("load", () => paintRegions(canvas, heat, photo));
  }
  isDue = Boolean(document.querySelector("#work[data-busy]"));
  if (isDue) timer = setTimeout(refresh, POLL_MS);
}

/** `anew` names parts to replace though the server's have not changed. */
export async function refresh({ anew = [], unlessDue = false } = {}) {
  if (unlessDue && isDue) return;
  clearTimeout(timer);
  const mine = ++latest;
  isDue = true;
  const response = await fetch(location.href).catch(() => null);
  if (isSignedOut(response)) toSignIn(Boolean(document.querySelector("#sending:not([hidden]), #sent.warning:not([hidden])")));
  const text = response?.ok ? await response.text().catch(() => "") : "";
  if (mine !== latest) return;
  const page = new DOMParser().parseFromString(text, "text/html");
  const focused = document.activeElement;
  const place = [...document.querySelectorAll(".remove")].indexOf(focused);
  for (const part of page.querySelectorAll("[data-part]")) {
    if (part.outerHTML !== asSent.get(part.id) || anew.includes(part.id)) replace(part);
  }
  if (!focused.isConnected) {
    const removers = document.querySelectorAll(".remove");
    (document.getElementById(focused.id) ?? removers[Math.min(place, removers.length - 1)])?.focus({ preventScroll: true });
  }
  show();
}

/** A picture that is still the same is moved over, so that it neither blinks nor is painted again. */
function replace(part) {
  asSent.set(part.id, part.outerHTML);
  const old = document.getElementById(part.id);
  const kept = new Map([...old.querySelectorAll("[data-keep]")].map((each) => [each.dataset.keep, each]));
  old.replaceWith(part);
  for (const each of part.querySelectorAll("[data-keep]")) {
    if (kept.has(each.dataset.keep)) each.replaceWith(kept.get(each.dataset.keep));
  }
}
