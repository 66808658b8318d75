// Following a job until it ends.

const POLL_MS = 700;

/** Shows the progress in `box`, and resolves to the job once it is done or has failed. */
export async function followJob(url, box) {
  for (;;) {
    const job = await fetch(url).then((response) => (response.ok ? response.json() : null)).catch(() => null);
    if (job && !["queued", "running"].includes(job.state)) return job;
    if (job?.step) {
      const count = job.total > 2 ? `: ${job.done.toLocaleString()} of ${job.total.toLocaleString()}` : "…";
      box.querySelector("span").textContent = job.step + count;
      Object.assign(box.querySelector("progress"), { max: job.total, value: job.done });
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
