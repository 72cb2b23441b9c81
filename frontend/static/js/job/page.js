// The page of a training job, or of one run of a larger job: gather what the server says, and show
// it as often as the browser can afford.

import { get } from "../api.js";
import { embeddedData, showProblem } from "../dom.js";
import { oncePerFrame, paced } from "../pacing.js";
import { loadPlotly } from "../plotly.js";
import { Charts } from "./charts.js";
import { Curve } from "./curve.js";
import { Diagnosis } from "./diagnosis.js";
import { columnsOf } from "./feed.js";
import { showOutcome } from "./outcome.js";
import { showStatus } from "./status.js";
import { isFinished } from "./stream.js";
import { watch } from "./watch.js";

const OUTLINE_POINTS = 2000;
const RETRY_MS = 2000;

export function job(root) {
  const start = embeddedData(root);
  const runId = start.job.runs[0].id;
  const curve = new Curve(columnsOf(start.figures.light));
  const state = { job: start.job, task: start.task, curve, markers: {} };
  const diagnosis = new Diagnosis(root, runId);
  let outcomeShown = false;
  let newest = { epoch: 0 };
  // A long curve is not replayed point by point: an outline stands in until the user zooms.
  let outlineOnly = start.after > 0;

  const charts = new Charts(root, start.figures, () => {
    if (outlineOnly && charts.zoomed) {
      outlineOnly = false;
      fetchCurve("");
    }
    refresh();
  });

  const redraw = paced(() => charts.draw(curve, state.markers));

  const refresh = oncePerFrame(() => {
    const [run] = state.job.runs;
    const finished = isFinished(state.job);
    const latest = finished || run.epoch > newest.epoch ? run : newest;
    const stopped = run.outcome?.stopped_epoch ?? (finished && run.epoch ? run.epoch : null);
    state.markers = { ...latest, stopped_epoch: stopped };
    if (finished) curve.endAt(run.epoch);
    showStatus(root, state);
    if (curve.lastEpoch && window.Plotly) redraw();
  });

  async function fetchCurve(query) {
    const columns = await get(`/runs/${runId}/curve${query}`).catch(() => null);
    if (columns) curve.fill(columns);
    else setTimeout(fetchCurve, RETRY_MS, query);
    refresh();
  }

  watch(root, start.job, {
    after: start.after,
    narrow: start.member ? (whole) => asTrainingJob(whole, runId, state.job) : undefined,
    onJob(job) {
      state.job = job;
      if (!outcomeShown && job.runs[0].outcome?.best) {
        outcomeShown = true;
        showOutcome(root);
      }
      diagnosis.show(job.runs[0]);
      refresh();
    },
    onPoint(point) {
      if (point.run_id !== runId) return;
      curve.put(point);
      diagnosis.catchUpWith(point.epoch);
      if (point.epoch >= newest.epoch) newest = point;
      refresh();
    },
  });
  loadPlotly().then(refresh, (problem) => showProblem(root, problem.message));
  if (outlineOnly) fetchCurve(`?max_points=${OUTLINE_POINTS}`);
}

/** One run of a larger job, as if it were a job of its own. */
function asTrainingJob(whole, runId, shown) {
  const run = whole.runs.find(({ id }) => id === runId);
  if (!run) {
    location.replace(`/jobs/${whole.id}`); // The job has started again, with other runs.
    return shown;
  }
  const { state, error } = run;
  return { ...whole, spec: shown.spec, state, error, runs: [run], result: null, model_id: null };
}
