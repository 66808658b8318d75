// Sending files to the batch, a few at a time, and saying what became of each.

import { refresh } from "./predict_parts.js";
import { csrfToken, isSignedOut } from "./session.js";

const [FILES_AT_ONCE, BYTES_AT_ONCE, SHOWN_NOTES] = [24, 24 << 20, 20];
const [form, sending, sent] = ["predict", "sending", "sent"].map((id) => document.getElementById(id));
const suffixes = form.dataset.suffixes.split(" ");
const suffixOf = ({ path }) => path.slice(path.lastIndexOf(".")).toLowerCase();
const counted = (count, thing) => `${count.toLocaleString()} ${thing}${count === 1 ? "" : "s"}`;
let run = null; // what is dropped during one joins it

export const isSending = () => Boolean(run);

/** `found` is a list of files with their paths, or a promise of one. */
export async function send(found) {
  const [files, notes] = await Promise.resolve(found).then(sendable, () => [[], ["The folder could not be read; add a zip of it."]]);
  const isNew = !run;
  run ??= { queue: [], done: 0, added: 0, repeats: 0, no_room: 0, notes: [], stop: new AbortController() };
  run.queue = run.queue.concat(files);
  run.notes = run.notes.concat(notes);
  if (isNew) await sendAll();
}

function sendable(found) {
  const [files, notes, others] = [[], [], []];
  for (const each of found) {
    const limit = Number(suffixOf(each) === ".zip" ? form.dataset.maxZip : form.dataset.maxPhoto);
    if (each.inFolder && !suffixes.includes(suffixOf(each))) others.push(each.path);
    else if (each.file.size > limit) notes.push(`${each.path}: the file is over the limit of ${(limit / 2 ** 20).toLocaleString()} MB.`);
    else files.push(each);
  }
  if (others.length) notes.unshift(`Left out ${counted(others.length, "file")} whose extension is not a photo’s, such as ${others[0]}.`);
  if (!found.length) notes.push("There was no file to add.");
  return [files, notes];
}

function nextFew() {
  let [count, bytes] = [0, 0];
  for (const { file } of run.queue.slice(0, FILES_AT_ONCE)) {
    bytes += file.size;
    if (count && bytes > BYTES_AT_ONCE) break;
    count++;
  }
  return run.queue.slice(0, count);
}

async function post(files) {
  const body = new FormData();
  body.append("csrfmiddlewaretoken", csrfToken());
  for (const { file, path } of files) {
    body.append("image", file, "file");
    body.append("path", path);
  }
  const response = await fetch(form.action, { method: "POST", body, signal: run.stop.signal }).catch(() => {
    throw new Error(run.stop.signal.aborted ? "Sending was stopped." : "The connection broke off.");
  });
  const reply = await response.json().catch(() => null);
  if (isSignedOut(response)) throw new Error("Your login has ended.");
  if (!response.ok || !reply) throw new Error(reply?.detail ?? `The server answered ${response.status}.`);
  return reply;
}

async function sendAll() {
  [sending.hidden, sent.hidden] = [false, true];
  try {
    while (run.queue.length && !run.no_room) {
      const [few, total] = [nextFew(), run.done + run.queue.length];
      sending.querySelector("span").textContent = `Sending ${counted(total, "file")}. Keep this page open.`;
      Object.assign(sending.querySelector("progress"), { max: total, value: run.done });
      const reply = await post(few);
      run.queue.splice(0, few.length);
      run.done += few.length;
      for (const count of ["added", "repeats", "no_room"]) run[count] += reply[count];
      run.notes.push(...reply.notes);
      refresh({ unlessDue: true });
    }
    if (run.no_room) run.notes.unshift(`The batch is full, and has no room for ${counted(run.no_room + run.queue.length, "file")}. Remove some, or clear it.`);
  } catch (error) {
    run.notes.unshift(`${error.message} Add the same files again for the last ${run.queue.length.toLocaleString()}; the batch takes each only once.`);
  }
  report(run);
  [run, sending.hidden] = [null, true];
  await refresh();
}

function report({ added, repeats, notes }) {
  const counts = [added && `Added ${counted(added, "file")}.`, repeats && `The batch had ${counted(repeats, "file")} already.`];
  const more = notes.length > SHOWN_NOTES && `And ${(notes.length - SHOWN_NOTES).toLocaleString()} more.`;
  const lines = [counts.filter(Boolean).join(" "), ...notes.slice(0, SHOWN_NOTES), more].filter(Boolean);
  sent.replaceChildren(...lines.map((textContent) => Object.assign(document.createElement("div"), { textContent })));
  sent.classList.toggle("warning", notes.length > 0);
  sent.hidden = !lines.length;
}

sending.querySelector("button").addEventListener("click", () => {
  run?.stop.abort();
  sent.hidden = true;
});
