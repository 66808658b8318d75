// The participant's path: consent, instructions, practice, questions in blocks, and the completion code.

import { Connection } from "./connection.js";
import { browserKey, forgetPerson, Journal, tokenInAddress } from "./journal.js";
import { postUntilAnswered, Refusal, sleep } from "./network.js";
import { Pictures } from "./pictures.js";
import { ask, show, showEnd, showStatus } from "./screens.js";
import { runTrial } from "./trial.js";

const config = JSON.parse(document.getElementById("config").textContent);
const FAILED_LOADS_ALLOWED = 5;
const NO_JOURNAL = { unsentReports: () => [], unstartedTrials: () => [], save() {}, forget() {} };

async function connect() {
  if (config.preview) {
    await ask("consent");
    return new Connection(config.trialsUrl, { "X-CSRFToken": config.csrfToken }, NO_JOURNAL);
  }
  const token = tokenInAddress() ?? (await join());
  return new Connection(config.trialsUrl, { Authorization: `Annotator ${token}` }, new Journal(token));
}

async function join() {
  if (config.linkProblem) throw new Refusal(config.linkProblem);
  const earlier = await enrol(false);
  // On a plain link we know only the browser, and a lab's computer has many users.
  if (earlier && (!config.byPlainLink || (await ask("returning")).value === "same")) return earlier;
  if (config.refusal) throw new Refusal(config.refusal);
  if ((await ask("consent")).value === "no") throw new Refusal("You chose not to take part. Nothing was recorded.");
  if (earlier) forgetPerson();
  show("waiting");
  return enrol(true);
}

async function enrol(consent) {
  const body = { consent, key: browserKey(), link: Object.fromEntries(new URLSearchParams(location.search)) };
  return (await postUntilAnswered(config.enrolUrl, () => body, {}, (offline) => showStatus({ offline }))).token;
}

const isOver = (server) => server.completion || server.stage === "elsewhere";

/** The next trial, or null at the end. The end waits until the server has stored every answer. */
async function nextTrial(server) {
  for (;;) {
    if (server.refusal) throw new Refusal(server.refusal);
    if (server.trials.length) return server.trials[0];
    if (isOver(server) && !server.outbox.length) return null;
    show("waiting");
    await (server.isBusy ? server.nextChange() : sleep(500).then(() => server.exchange()));
  }
}

/** A screen that may stay up for long, after which the leases are renewed. */
async function pause(server, screen, fields) {
  const chosen = await ask(screen, fields);
  if (chosen.value !== "stop" || !confirm("End your part in the study now? You cannot come back to it.")) return server.check();
  show("waiting");
  await server.stop();
}

async function giveFeedback(server, trial, answer) {
  while (!server.feedback.has(trial.id) && server.isBusy) {
    show("waiting");
    await server.nextChange();
  }
  if (!server.feedback.has(trial.id)) {
    if (isOver(server)) return;
    delete show("feedback", { verdict: "Thank you", detail: "Some practice questions have no feedback." }).dataset.right;
    return ask("feedback");
  }
  const wasRight = server.feedback.get(trial.id);
  const detail = `There was ${answer === wasRight ? "at least one" : "no"} ${trial.target} in that image.`;
  show("feedback", { verdict: wasRight ? "Right" : "Not this time", detail }).dataset.right = wasRight;
  await ask("feedback");
}

async function work(server) {
  const pictures = new Pictures();
  let current = [];
  server.addEventListener("change", () => {
    showStatus(server);
    pictures.keepOnly([...current, ...server.trials]);
  });
  server.exchange();
  if (!(await nextTrial(server))) return;
  await pause(server, "instructions");

  let [wasPractice, lastBreak, failedLoads] = [false, server.stage === "practice" ? 0 : server.answered, 0];
  for (let trial; (trial = await nextTrial(server)); ) {
    const isPractice = server.stage === "practice";
    if (wasPractice && !isPractice) await pause(server, "practice-over");
    wasPractice = isPractice;
    if (!isPractice && server.answered - lastBreak >= config.blockSize) {
      lastBreak = server.answered;
      await pause(server, "break", { answered: String(lastBreak) });
    }
    if (!server.holds(trial)) continue;

    current = [trial];
    const outcome = await runTrial(trial, server, pictures);
    current = [];
    if (!outcome) continue;
    server.report(trial, outcome);
    showStatus(server);
    failedLoads = outcome.void === "load_failed" ? failedLoads + 1 : 0;
    if (failedLoads >= FAILED_LOADS_ALLOWED) {
      failedLoads = 0;
      await pause(server, "not-loading");
    }
    if (outcome.void && outcome.void !== "load_failed") await ask("voided");
    if (!outcome.void && isPractice) await giveFeedback(server, trial, outcome.answer);
  }
}

addEventListener("hashchange", () => location.reload()); // a personal link pasted over this page's address

try {
  const server = await connect();
  addEventListener("focus", () => isOver(server) || server.check());
  addEventListener("beforeunload", (event) => server.outbox.some((report) => !report.void) && event.preventDefault());
  await work(server);
  if (server.completion) showEnd(server);
  else await ask("elsewhere").then(() => location.reload());
} catch (error) {
  if (!(error instanceof Refusal)) console.error(error);
  const message = error instanceof Refusal ? error.message : "Something went wrong. Please reload this page to go on.";
  show("message", { message });
}
