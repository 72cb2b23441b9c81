// The parts of a page that the server lays out from a job's runs. They are fetched again when a
// run starts or ends, and keep what the user has opened and scrolled to.

import { embeddedData, part, setText } from "../dom.js";
import { fetchJobPage } from "../navigation.js";
import { paced } from "../pacing.js";
import { isFinished } from "./stream.js";
import { waitingText } from "./watch.js";

const REST_MS = 700;

const versionOf = (job) => [job.state, ...job.runs.flatMap((run) => [run.id, run.state])].join();

/** Gives the function that hears each version of the job. `onData` hears each fetched page's data. */
export function keepFresh(root, job, onData) {
  let shown = job;

  async function catchUp() {
    if (versionOf(job) === versionOf(shown)) return;
    const page = await fetchJobPage();
    if (isFinished(shown)) return; // The last page overtook this one.
    const data = embeddedData(page);
    shown = data.job;
    swap(root, page);
    onData(data);
  }
  const catchUpInTime = paced(catchUp, REST_MS);

  return (newJob) => {
    job = newJob;
    if (isFinished(job)) catchUp();
    else catchUpInTime();
  };
}

/** Put in the data-fresh parts of a newer copy of the page. */
export function swap(root, page) {
  const focused = document.activeElement.id;
  for (const { id } of root.querySelectorAll("[data-fresh] details[open]")) {
    page.getElementById(id)?.setAttribute("open", "");
  }
  for (const stale of root.querySelectorAll("[data-fresh]")) {
    const fresh = page.querySelector(`[data-fresh="${stale.dataset.fresh}"]`);
    const { scrollTop } = stale;
    stale.replaceChildren(...fresh.childNodes);
    Object.assign(stale, { hidden: fresh.hidden, scrollTop });
  }
  document.getElementById(focused)?.focus({ preventScroll: true });
}

export function showProgress(root, job, share, text) {
  part(root, "progress").hidden = isFinished(job);
  part(root, "progress-bar").value = share;
  setText(part(root, "progress-text"), job.state === "queued" ? waitingText(job) : text);
}
