// What the pages of all kinds of job share: the state, the notices, the summary and the buttons.

import { post } from "../api.js";
import { act, part, setText } from "../dom.js";
import { counted, whole } from "../format.js";
import { follow, isFinished } from "./stream.js";

/**
 * Follow a job and keep these parts current. `onJob` hears each new version of it, after `narrow`
 * has cut it down to what the page is about.
 */
export function watch(root, job, { after = 0, onJob, onPoint = () => {}, narrow = (all) => all }) {
  let connection = "online";

  function update(newJob) {
    job = narrow(newJob);
    showState(root, job);
    showNotices(root, job, connection);
    onJob(job);
  }

  const cancel = part(root, "cancel");
  cancel.onclick = () =>
    act(root, cancel, async () => {
      const answer = await post(`/jobs/${job.id}/cancel`);
      // The stream may have been quicker, but it ends before a model that the server makes itself.
      if (!isFinished(job) || isFinished(answer)) update(answer);
    });

  const resume = part(root, "resume");
  if (resume) {
    resume.onclick = () =>
      act(root, resume, async () => {
        await post(`/jobs/${job.id}/resume`);
        location.reload(); // The page of a finished job has stopped listening.
      });
  }

  follow(job.id, {
    after,
    onPoint,
    onJob: update,
    onConnection(news) {
      connection = news;
      showNotices(root, job, connection);
      root.toggleAttribute("data-deleted", news === "deleted");
      if (news === "deleted") setText(part(root, "state"), "deleted");
    },
  });
  update(job);
}

export function waitingText({ queue_place: place }) {
  if (!place) return "Waiting for a worker…";
  return `Waiting for a worker: ${place === 1 ? "next" : `place ${whole(place)}`} in the queue…`;
}

function showState(root, job) {
  const cancelling = job.cancel_requested && !isFinished(job);
  part(root, "state").dataset.state = job.state;
  setText(part(root, "state"), cancelling ? "cancelling" : job.state);
  Object.assign(part(root, "cancel"), { hidden: isFinished(job), disabled: cancelling });
  if (part(root, "resume")) {
    part(root, "resume").hidden = !["cancelled", "failed"].includes(job.state);
    const asking = part(root, "delete").querySelector("dialog").open; // Hidden, it would block the page.
    part(root, "delete").hidden = job.state === "running" && !asking;
  }
  part(root, "salvaged").hidden = !job.model_id;
  part(root, "salvaged").querySelector("a").href = `/models/${job.model_id}`;
  const model = part(root, "model");
  if (model) Object.assign(model, { hidden: !job.model_id, href: `/models/${job.model_id}` });
  part(root, "summary").hidden = !job.result;
  setText(part(root, "summary"), job.result?.summary ?? "");
}

function showNotices(root, job, connection) {
  const resumed = job.runs.filter((run) => run.resumed_from_epoch != null);
  const shown = {
    deleted: connection === "deleted",
    resumed: resumed.length > 0,
    offline: connection === "offline",
    signedOut: connection === "signedOut",
    noWorker: connection === "online" && !isFinished(job) && job.workers_alive === 0,
    // A job that failed by diverging says so in its error.
    diverged: job.runs.some((run) => run.state === "diverged") && job.state !== "failed",
    failed: job.state === "failed",
    cancelled: job.state === "cancelled",
  };
  for (const notice of root.querySelectorAll("[data-notice]")) {
    notice.hidden = !shown[notice.dataset.notice];
  }
  setText(part(root, "error"), job.error ?? "");
  setText(root.querySelector('[data-notice="resumed"]'), resumedText(resumed, job.runs.length));
}

function resumedText(resumed, runCount) {
  if (!resumed.length) return "";
  if (runCount === 1) return `Resumed from epoch ${whole(resumed[0].resumed_from_epoch)}.`;
  return `Resumed ${whole(resumed.length)} of ${counted(runCount, "run")} from a checkpoint.`;
}
