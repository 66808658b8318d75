// The page's side of the exchange with the server: reports queue in an outbox, and replies bring the next trials.

import { randomId } from "./journal.js";
import { postUntilAnswered } from "./network.js";

const REPORTS_A_MESSAGE = 50;

/** Fires "change" whenever its state does. */
export class Connection extends EventTarget {
  stage = null;
  trials = []; // leased, and not yet started
  feedback = new Map();
  planned = 0;
  completion = null;
  offline = false;
  refusal = null;
  checking = null;

  #answered = 0;
  #started = new Set();
  #sitting = randomId();
  #sending = null;
  #wanted = false;
  #stopping = false;

  constructor(url, headers, journal) {
    super();
    Object.assign(this, { url, headers, journal });
    this.outbox = journal.unsentReports();
    this.unstartedBefore = journal.unstartedTrials();
    journal.save(this.outbox, this.unstartedBefore);
  }

  get answered() {
    return this.#answered + this.outbox.filter((report) => !report.void).length;
  }

  get isBusy() {
    return this.#sending !== null;
  }

  holds(trial) {
    return this.trials.some(({ id }) => id === trial.id);
  }

  /** Recorded before the image shows, so that a reload cannot show it again. */
  start(trial) {
    this.#started.add(trial.id);
    this.trials = this.trials.filter(({ id }) => id !== trial.id);
    this.#save();
  }

  report(trial, outcome) {
    this.outbox.push({ trial: trial.id, at: Date.now(), ...outcome });
    this.start(trial);
    this.exchange();
  }

  /** One message at a time. Resolves when the server has everything. */
  exchange() {
    this.#wanted = true;
    this.#sending ??= this.#sendAll();
    return this.#sending;
  }

  /** An exchange that the next trial should wait for, because the leases may have changed behind this page's back. */
  check() {
    this.checking = this.exchange().finally(() => (this.checking = null));
  }

  stop() {
    this.#stopping = true;
    return this.exchange();
  }

  nextChange() {
    return new Promise((resolve) => this.addEventListener("change", resolve, { once: true }));
  }

  async #sendAll() {
    try {
      while (this.#wanted || this.outbox.length) await this.#sendOne();
    } catch (error) {
      this.refusal = error.message;
    }
    this.#sending = null;
    this.#changed();
  }

  async #sendOne() {
    let reports;
    const makeBody = () => {
      this.#wanted = false;
      reports = this.outbox.slice(0, REPORTS_A_MESSAGE);
      const opening = this.stage === null;
      const unstarted = opening ? this.unstartedBefore : [];
      return { sitting: this.#sitting, opening, reports, unstarted, stop: this.#stopping };
    };
    const reply = await postUntilAnswered(this.url, makeBody, this.headers, (trouble) => {
      this.offline = trouble;
      if (trouble) this.#changed();
    });
    this.outbox = this.outbox.slice(reports.length);
    this.journal.forget(reports);
    this.trials = reply.trials.filter(({ id }) => !this.#started.has(id));
    for (const { trial, was_right } of reply.feedback) this.feedback.set(trial, was_right);
    this.#answered = reply.answered;
    Object.assign(this, { stage: reply.stage, planned: reply.planned, completion: reply.completion });
    this.#save();
    this.#changed();
  }

  #save() {
    this.journal.save(this.outbox, this.trials.map(({ id }) => id));
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
