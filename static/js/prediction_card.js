// One scored photo of the prediction page.

import { paintRegions } from "./region_map.js";

const template = document.getElementById("prediction");
const ordinals = new Intl.PluralRules("en", { type: "ordinal" });
const ordinal = (number) => number + ({ one: "st", two: "nd", few: "rd" }[ordinals.select(number)] ?? "th");

async function isJpeg(file) {
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  return first === 0xff && second === 0xd8;
}

/** Every browser shows a JPEG and turns it upright. For any other format, `preview` gets a JPEG from the server. */
async function showPhoto(card, { file, heat }, preview) {
  const photo = card.querySelector("img");
  const address = URL.createObjectURL((await isJpeg(file)) ? file : await preview(file));
  try {
    await new Promise((onload, onerror) => Object.assign(photo, { onload, onerror, src: address }));
  } finally {
    URL.revokeObjectURL(address);
  }
  if (heat) paintRegions(card.querySelector("canvas"), heat, photo);
}

export function makeCard(prediction, preview) {
  const card = template.content.firstElementChild.cloneNode(true);
  const { image, score, percentile, low, high } = prediction;
  const decimals = Math.min(6, Math.max(0, 2 - Math.floor(Math.log10(Math.max(Math.abs(low), Math.abs(high)) || 1))));
  const figure = (value) => value.toFixed(decimals).replace("-", "\u2212");
  const texts = {
    name: image,
    score: figure(score),
    percentile: `${ordinal(Math.min(99, Math.max(1, Math.round(percentile))))} percentile`,
    interval: `${figure(low)} to ${figure(high)}`,
  };
  for (const [part, text] of Object.entries(texts)) card.querySelector(`.${part}`).textContent = text;
  card.querySelector(".name").title = card.querySelector("img").alt = image;
  showPhoto(card, prediction, preview).catch(() => {
    const absent = Object.assign(document.createElement("div"), { className: "absent", textContent: "No preview" });
    card.querySelector("img").replaceWith(absent);
  });
  return card;
}

/** Numbers the cards, and draws their intervals on one axis. */
export function placeCards(ordered) {
  const least = Math.min(...ordered.map(({ low }) => low));
  const reach = Math.max(...ordered.map(({ high }) => high)) - least || 1;
  ordered.forEach((prediction, index) => {
    prediction.card.querySelector(".rank").textContent = index + 1;
    for (const mark of ["low", "score", "high"]) {
      prediction.card.style.setProperty(`--${mark}`, `${(100 * (prediction[mark] - least)) / reach}%`);
    }
  });
}
