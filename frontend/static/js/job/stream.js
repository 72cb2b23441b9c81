// Follow a job's events to its end, through restarts and error replies.

import { API, get } from "../api.js";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 4000;

export const isFinished = (job) => !["queued", "running"].includes(job.state);

/** `onConnection` hears "online", "offline", "signedOut" or "deleted". */
export function follow(jobId, { after, onJob, onPoint, onConnection }) {
  let source = null;
  let retry = null;
  let failures = 0;

  function open() {
    close();
    // Browsers allow six connections to a host, across all tabs, so a hidden one holds none.
    if (document.hidden) return;
    let complete = false;
    source = new EventSource(`${API}/jobs/${jobId}/events?after=${after}`);
    const listen = (name, handle) =>
      source.addEventListener(name, (event) => {
        after = event.lastEventId || after;
        handle(JSON.parse(event.data));
      });
    listen("job", (job) => {
      // A finished job's first event may still have points behind it, so the server hangs up.
      complete = isFinished(job);
      failures = 0;
      onConnection("online");
      onJob(job);
    });
    listen("point", (point) => {
      complete = false;
      onPoint(point);
    });
    listen("deleted", endAsDeleted);
    // EventSource would reconnect by itself, but it gives up for good after an error reply.
    source.onerror = () => {
      close();
      if (complete) document.removeEventListener("visibilitychange", open);
      else reconnect();
    };
  }

  function close() {
    clearTimeout(retry);
    source?.close();
  }

  function endAsDeleted() {
    close();
    document.removeEventListener("visibilitychange", open);
    onConnection("deleted");
  }

  async function reconnect() {
    retry = setTimeout(open, Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS));
    if (failures++ === 0) return; // One drop that heals at once is not worth a warning.
    // EventSource does not tell why it failed.
    const answer = await get(`/jobs/${jobId}`).catch((problem) => problem);
    if (answer.status === 404) endAsDeleted();
    else if (failures) onConnection(answer.status === 401 ? "signedOut" : "offline");
  }

  document.addEventListener("visibilitychange", open);
  open();
}
