// An auto job's page: the time it has used, and the settings it has tried.

import { embeddedData, part, setText } from "../dom.js";
import { duration } from "../format.js";
import { keepFresh, showProgress } from "../job/fresh.js";
import { isFinished } from "../job/stream.js";
import { watch } from "../job/watch.js";
import { modelMaker } from "./model-maker.js";

const TICK_MS = 250;

export function auto(root) {
  const start = embeddedData(root);
  const noteJob = keepFresh(root, start.job, modelMaker(root));
  const clockOffset = Date.parse(start.now) - Date.now(); // The browser's clock may be wrong.
  let { job } = start;

  function showTime() {
    const budget = job.spec.time_budget_s;
    const end = job.finished_at ? Date.parse(job.finished_at) : Date.now() + clockOffset;
    const used = job.started_at ? Math.max(0, end - Date.parse(job.started_at)) / 1000 : 0;
    showProgress(root, job, used / budget, used < budget ? "Trying settings…" : "Making the model…");
    setText(part(root, "time-used"), duration(used));
    setText(part(root, "budget"), `Of ${duration(budget)}`);
  }

  const ticking = setInterval(showTime, TICK_MS);
  watch(root, job, {
    after: start.after,
    onJob(newJob) {
      job = newJob;
      if (isFinished(job)) clearInterval(ticking);
      showTime();
      noteJob(job);
    },
  });
}
