// The prediction page: photos in, and a gallery from easy to hard out.

import { followJob } from "./jobs.js";
import { makeCard, placeCards } from "./prediction_card.js";

const FIRST_BATCH = 12; // small, so that something shows soon
const form = document.getElementById("predict");
const [working, problems, results] = ["working", "problems", "results"].map((id) => document.getElementById(id));
const picker = form.elements.image;
const zone = picker.closest(".dropzone");
let latestRun = 0;
let photos = [];
let lastPreview = Promise.resolve();

function post(address, files, fields = {}) {
  const body = new FormData();
  for (const file of files) body.append("image", file);
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  return fetch(address, { method: "POST", body, headers: { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value } });
}

/** One at a time, which leaves the server to the annotators. */
function preview(file) {
  const copy = lastPreview
    .then(() => post(form.dataset.preview, [file]))
    .then((response) => (response.ok ? response.blob() : Promise.reject(new Error(response.statusText))));
  lastPreview = copy.catch(() => null);
  return copy;
}

async function scoresOf(files) {
  const model = form.elements.model.value;
  const choice = model === "fast" ? { quality: "fast" } : { model };
  const response = await post(form.action, files, { ...choice, maps: true, wait: 2 }).catch(() => {
    throw new Error("The photos could not be sent. Check the connection, and choose photos rather than a folder.");
  });
  const reply = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  if (!response.ok) throw new Error(reply.detail ?? Object.values(reply).flat().join(" "));
  const job = response.status === 202 ? await followJob(response.headers.get("Location"), working) : { result: reply };
  if (job.state === "cancelled") throw new Error("Cancelled. The remaining photos were not scored.");
  if (job.error) throw new Error(job.error);
  return job.result.predictions.map((prediction, index) => ({ ...prediction, file: files[index], simulated: job.result.simulated }));
}

function showResults(predictions) {
  const scored = predictions.filter(({ score }) => score !== null).sort((first, second) => first.score - second.score);
  for (const prediction of scored) prediction.card ??= makeCard(prediction, preview);
  placeCards(scored);
  results.querySelector(".gallery").replaceChildren(...scored.map(({ card }) => card));
  results.querySelector(".simulated").hidden = !scored[0]?.simulated;
  for (const part of results.querySelectorAll(".toggle, #about-maps")) part.hidden = !scored[0]?.regions;
  results.hidden = !scored.length;
  showProblems(predictions);
}

function showProblems(predictions) {
  const lines = predictions.flatMap(({ problem }) => problem ?? []);
  problems.replaceChildren(...lines.map((textContent) => Object.assign(document.createElement("div"), { textContent })));
  problems.hidden = !lines.length;
}

async function predict(files) {
  const visible = [...files].filter(({ name }) => !name.startsWith("."));
  if (!visible.length) return;
  photos = visible;
  const [run, predictions] = [++latestRun, []];
  showResults([]);
  working.hidden = false;
  try {
    while (predictions.length < photos.length) {
      const done = predictions.length;
      working.querySelector("span").textContent = done ? `Scored ${done} of ${photos.length}…` : "Sending the photos…";
      Object.assign(working.querySelector("progress"), { max: photos.length, value: done });
      predictions.push(...(await scoresOf(photos.slice(done, done + (done ? Number(form.dataset.batch) : FIRST_BATCH)))));
      if (run !== latestRun) return;
      showResults(predictions);
    }
  } catch (error) {
    if (run !== latestRun) return;
    showProblems([...predictions, { problem: error.message }]);
  }
  working.hidden = true;
}

picker.addEventListener("change", () => {
  predict(picker.files);
  picker.value = ""; // so that the same photos can be chosen again
});
form.elements.model.addEventListener("change", () => predict(photos));
// On the whole page: a photo dropped beside the zone would otherwise replace the page.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    zone.classList.toggle("over", type === "dragover");
    if (type === "drop") predict(event.dataTransfer.files);
  });
}
