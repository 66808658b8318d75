// What must outlive a reload. localStorage also outlives the tab, but throws where cookies are blocked. Unsent reports
// then go into the address, the one thing that survives the browser's own "no connection" page.

const KEY_NAME = "howhard:annotator";

function attempt(action, fallback = null) {
  try {
    return action();
  } catch {
    return fallback;
  }
}

function remember(fields, url) {
  attempt(() => history.replaceState({ ...history.state, ...fields }, "", url));
}

export function randomId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Who this browser is on a plain link, in this study and the next. */
export function browserKey() {
  const key = history.state?.key ?? attempt(() => localStorage.getItem(KEY_NAME)) ?? randomId();
  attempt(() => localStorage.setItem(KEY_NAME, key));
  remember({ key });
  return key;
}

export function forgetPerson() {
  attempt(() => localStorage.removeItem(KEY_NAME));
  remember({ key: randomId() });
}

/** The token is the address's fragment, which makes the address a personal link and keeps it out of servers' logs. */
const fragment = () => location.hash.match(/^#([\w-]{32})(?:\.(.+))?$/) ?? [];
export const tokenInAddress = () => fragment()[1] ?? null;

export class Journal {
  constructor(token) {
    this.token = token;
    this.prefix = `howhard:report:${token}:`;
    this.leftUnstarted = `howhard:unstarted:${token}`;
    if (tokenInAddress() !== token) remember({}, `#${token}`);
    addEventListener("pagehide", () => store(this.leftUnstarted, history.state?.unstarted ?? []));
    addEventListener("pageshow", (event) => event.persisted && take(this.leftUnstarted));
  }

  unsentReports() {
    const keys = attempt(() => Object.keys(localStorage), []).filter((key) => key.startsWith(this.prefix));
    const stored = keys.map((key) => attempt(() => JSON.parse(localStorage.getItem(key)))).filter(Boolean);
    const inAddress = attempt(() => JSON.parse(atob(fragment()[2])), []);
    const reports = new Map([...stored, ...inAddress].map((report) => [report.trial, report]));
    return [...reports.values()].sort((first, second) => first.at - second.at);
  }

  /** Known only after a reload or an orderly close: a crashed or duplicated tab may have shown more than it noted. */
  unstartedTrials() {
    const wasReloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
    return take(this.leftUnstarted) ?? (wasReloaded ? history.state?.unstarted : null) ?? [];
  }

  save(outbox, unstarted) {
    const unstored = outbox.filter((report) => !store(this.prefix + report.trial, report));
    remember({ unstarted }, `#${this.token}${unstored.length ? `.${btoa(JSON.stringify(unstored))}` : ""}`);
  }

  forget(reports) {
    for (const report of reports) take(this.prefix + report.trial);
  }
}

function store(key, value) {
  return attempt(() => (localStorage.setItem(key, JSON.stringify(value)), true), false);
}

function take(key) {
  const value = attempt(() => JSON.parse(localStorage.getItem(key)));
  attempt(() => localStorage.removeItem(key));
  return value;
}
