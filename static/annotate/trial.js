// One trial: the question, Ready, the image, the decision, Yes or No.

import { sleep } from "./network.js";
import { ask, questionNodes, show } from "./screens.js";
import { timeSearch } from "./stimulus.js";

const CHECK_WAIT_MS = 1500;

/** Resolves to the outcome to report, or to null where the trial was taken back before it began. */
export async function runTrial(trial, server, pictures) {
  const image = await whileHeld(trial, server, (signal) => getReady(trial, pictures, signal));
  // Back from another tab, this page may not know yet that the study went on there.
  if (server.checking) await Promise.race([server.checking, sleep(CHECK_WAIT_MS)]);
  if (!server.holds(trial)) return null;
  if (!image) return { void: "load_failed" };

  server.start(trial);
  const attention = watchAttention();
  const timed = await timeSearch(show("stage"), image, attention.signal);
  const button = timed && (await ask("answer", { target: trial.target }, attention.signal));
  const outcome = button ? { answer: button.value === "yes", ...timed } : { void: attention.signal.reason };
  attention.abort();
  return outcome;
}

/** Ready is enabled only once the image is decoded. Resolves to the image when it is pressed. */
async function getReady(trial, pictures, signal) {
  const ready = show("question", { question: questionNodes(trial) }).querySelector("button");
  ready.disabled = true;
  const takenBack = new Promise((resolve) => signal.addEventListener("abort", () => resolve(null)));
  const image = await Promise.race([pictures.get(trial), takenBack]);
  if (!image) return null;
  ready.disabled = false;
  return (await ask("question", {}, signal)) && image;
}

async function whileHeld(trial, server, action) {
  const held = new AbortController();
  server.addEventListener("change", () => server.holds(trial) || held.abort(), { signal: held.signal });
  try {
    return await action(held.signal);
  } finally {
    held.abort();
  }
}

/** Aborts, with the reason, when the person's attention goes elsewhere. */
function watchAttention() {
  const attention = new AbortController();
  const options = { signal: attention.signal };
  addEventListener("blur", () => attention.abort(document.hidden ? "hidden" : "blurred"), options);
  document.addEventListener("visibilitychange", () => attention.abort("hidden"), options);
  addEventListener("pagehide", () => attention.abort("reloaded"), options);
  if (document.hidden) attention.abort("hidden");
  else if (!document.hasFocus()) attention.abort("blurred");
  return attention;
}
