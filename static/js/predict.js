// The prediction page: photos in, and a gallery from easy to hard out.

import { followJob } from "./jobs.js";

const form = document.getElementById("predict");
const [working, problems, results] = ["working", "problems", "results"].map((id) => document.getElementById(id));
const picker = form.elements.image;
const zone = picker.closest(".dropzone");
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
let latestRun = 0;
let photos = [];

async function scoresOf(files) {
  const body = new FormData();
  for (const file of files) body.append("image", file);
  if (form.elements.model.value) body.append("model", form.elements.model.value);
  body.append("wait", 0);
  const headers = { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value };
  const response = await fetch(form.action, { method: "POST", body, headers });
  const reply = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  if (!response.ok) throw new Error(reply.detail ?? Object.values(reply).flat().join(" "));
  const job = response.status === 202 ? await followJob(response.headers.get("Location"), working) : { result: reply };
  if (job.error) throw new Error(job.error);
  return job.result.predictions.map((prediction, index) => ({ ...prediction, file: files[index], simulated: job.result.simulated }));
}

function showResults(predictions) {
  const scored = predictions.filter(({ score }) => score !== null).sort((first, second) => first.score - second.score);
  const gallery = results.querySelector(".gallery");
  for (const image of gallery.querySelectorAll("img")) URL.revokeObjectURL(image.src);
  gallery.replaceChildren(...scored.map(({ image, score, file }) => element("figure", {},
    element("img", { src: URL.createObjectURL(file), alt: image }),
    element("figcaption", {}, element("span", { title: image }, image), element("strong", {}, score.toFixed(2))),
  )));
  results.querySelector(".simulated").hidden = !scored[0]?.simulated;
  results.hidden = !scored.length;
  showProblems(predictions.flatMap(({ problem }) => problem ?? []));
}

function showProblems(lines) {
  problems.replaceChildren(...lines.map((line) => element("div", {}, line)));
  problems.hidden = !lines.length;
}

async function predict(files) {
  photos = [...files].filter(({ name }) => !name.startsWith("."));
  if (!photos.length) return;
  const [run, batch, predictions] = [++latestRun, Number(form.dataset.batch), []];
  showResults([]);
  working.hidden = false;
  try {
    for (let start = 0; start < photos.length; start += batch) {
      predictions.push(...(await scoresOf(photos.slice(start, start + batch))));
      if (run !== latestRun) return;
      showResults(predictions);
    }
  } catch (error) {
    if (run !== latestRun) return;
    showProblems([error.message]);
  }
  working.hidden = true;
}

picker.addEventListener("change", () => predict(picker.files));
form.elements.model.addEventListener("change", () => predict(photos));
for (const type of ["dragover", "dragleave", "drop"]) {
  zone.addEventListener(type, (event) => {
    event.preventDefault();
    zone.classList.toggle("over", type === "dragover");
    if (type === "drop") predict(event.dataTransfer.files);
  });
}
