// Following the jobs that a page shows, until they end.

import { holdsInput } from "./forms.js";
import { csrfToken, isSignedOut, tell, toSignIn } from "./session.js";

const POLL_MS = 700;
const GONE = { state: "gone" };
let following = 0;

async function jobAt(url, options) {
  const response = await fetch(url, options).catch(() => null);
  if (isSignedOut(response)) toSignIn(holdsInput());
  if (response?.status === 404) return GONE;
  return response?.ok ? response.json().catch(() => null) : null;
}

/** Shows the progress in `box`, whose button cancels that job and no other. */
export async function followJob(box) {
  const [url, button] = [box.dataset.job, box.querySelector(".cancel")];
  if (button) button.hidden = false;
  button?.addEventListener("click", async (event) => {
    if (event.detail > 1) return; // the rest of a double click, which may have begun on another job's button
    button.disabled = true;
    if (await jobAt(url, { method: "DELETE", headers: { "X-CSRFToken": csrfToken() } })) return;
    button.disabled = false;
    box.querySelector("span").textContent = "It was not cancelled. Press Cancel again.";
  });
  following += 1;
  let job;
  while (!(job = await jobAt(url)) || ["queued", "running"].includes(job.state)) {
    if (job) showProgress(job, box);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS * following));
  }
  following -= 1;
  showEnd(job, box);
}

function showProgress(job, box) {
  const count = job.total > 2 ? `: ${job.done.toLocaleString()} of ${job.total.toLocaleString()}` : "…";
  const [line, text] = [box.querySelector("span"), job.waits_for || (job.step || "Running") + count];
  if (line.textContent !== text) line.textContent = text; // or a screen reader would say it at every look
  if (job.total) Object.assign(box.querySelector("progress"), { max: job.total, value: job.done });
}

function showEnd(job, box) {
  const hasFailed = job.state === "failed";
  if (!box.closest("#unfinished") && !holdsInput()) {
    if (hasFailed) {
      history.scrollRestoration = "manual";
      history.replaceState({ failed: box.id }, "");
    }
    return location.reload();
  }
  // In place: nothing typed is lost, and no other job's Cancel moves under the pointer.
  const ending = { failed: `failed${job.error ? `: ${job.error.replace(/\.$/, "")}` : ""}`, cancelled: "was cancelled", done: "is done" }[job.state] ?? "has ended";
  const text = `${box.dataset.doing} ${ending}.`;
  box.querySelector("span").textContent = text;
  box.classList.add({ failed: "error", done: "success" }[job.state] ?? "warning");
  for (const each of box.querySelectorAll(".cancel, progress")) each.style.visibility = "hidden";
  delete box.dataset.job;
  if (!box.closest("#unfinished")) tell(`${text} This page keeps what you entered.`, { link: "See it in a new tab", address: location.pathname + location.search, isError: hasFailed });
}

/** After the reload for a failure, which may stand far from where the page was scrolled to. */
export function showFailure() {
  if (!history.state?.failed) return;
  document.getElementById(history.state.failed)?.scrollIntoView({ block: "center" });
  history.replaceState(null, "");
  addEventListener("pagehide", () => (history.scrollRestoration = "auto"));
}
