// What must outlive a reload. localStorage also outlives the tab, but throws where cookies are blocked;
// history.state needs no permission. Unsent reports go into both.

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
  history.replaceState(null, "", location.pathname + location.search);
}

/** The token is the address's fragment, which makes the address a personal link and keeps it out of servers' logs. */
export const tokenInAddress = () => location.hash.match(/^#([\w-]{32})$/)?.[1] ?? null;
export const putTokenInAddress = (token) => remember({}, `#${token}`);

export class Journal {
  constructor(token) {
    this.prefix = `howhard:report:${token}:`;
  }

  unsentReports() {
    const keys = attempt(() => Object.keys(localStorage), []).filter((key) => key.startsWith(this.prefix));
    const stored = keys.map((key) => attempt(() => JSON.parse(localStorage.getItem(key)))).filter(Boolean);
    const reports = new Map([...stored, ...(history.state?.outbox ?? [])].map((report) => [report.trial, report]));
    return [...reports.values()].sort((first, second) => first.at - second.at);
  }

  /** Only a reload's record is sure to be current: a restored or duplicated tab may have shown more since. */
  unstartedTrials() {
    const wasReloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
    return wasReloaded ? (history.state?.unstarted ?? []) : [];
  }

  save(outbox, unstarted) {
    remember({ outbox, unstarted });
    for (const report of outbox) attempt(() => localStorage.setItem(this.prefix + report.trial, JSON.stringify(report)));
  }

  forget(reports) {
    for (const report of reports) attempt(() => localStorage.removeItem(this.prefix + report.trial));
  }
}
