// The page of a job that trains one stage after another: compress or certify.

import { get } from "../api.js";
import { embeddedData, part, setText, showProblem } from "../dom.js";
import { whole } from "../format.js";
import { Charts } from "../job/charts.js";
import { columnsOf } from "../job/feed.js";
import { keepFresh } from "../job/fresh.js";
import { showPlaceholders } from "../job/status.js";
import { isFinished } from "../job/stream.js";
import { waitingText, watch } from "../job/watch.js";
import { oncePerFrame, paced } from "../pacing.js";
import { loadPlotly, showEmbeddedFigures } from "../plotly.js";
import { StagedCurve } from "./curve.js";
import { markStages } from "./marks.js";

const OUTLINE_POINTS = 400;
const RETRY_MS = 2000;

export function staged(root) {
  const start = embeddedData(root);
  const curve = new StagedCurve(columnsOf(start.figures.light));
  let { job } = start;

  const refresh = oncePerFrame(() => {
    part(root, "progress").hidden = isFinished(job);
    setText(part(root, "progress-text"), progressText(job, curve.stages.at(-1)));
    showPlaceholders(root, job, curve.lastEpoch);
    if (curve.lastEpoch && window.Plotly) redraw();
  });
  const charts = new Charts(root, start.figures, refresh, (layout, plot) =>
    markStages(layout, plot, curve.stages),
  );
  const redraw = paced(() => charts.draw(curve, {}));
  const showResult = () => showEmbeddedFigures(root, part(root, "result"));
  const noteJob = keepFresh(root, job, showResult);

  async function fetchOutline(runId) {
    const columns = await get(`/runs/${runId}/curve?max_points=${OUTLINE_POINTS}`).catch(() => null);
    if (columns) curve.of(runId).fill(columns);
    else if (job.runs.some(({ id }) => id === runId)) setTimeout(fetchOutline, RETRY_MS, runId);
    refresh();
  }

  watch(root, job, {
    after: start.after,
    onJob(newJob) {
      job = newJob;
      curve.setRuns(job.runs);
      noteJob(job);
      refresh();
    },
    onPoint(point) {
      curve.of(point.run_id).put(point);
      refresh();
    },
  });
  showResult();
  loadPlotly().then(refresh, (problem) => showProblem(root, problem.message));
  // A long job is not replayed point by point.
  if (start.after) for (const { id } of job.runs) fetchOutline(id);
}

function progressText(job, stage) {
  if (job.state === "queued") return waitingText(job);
  if (!stage) return "Preparing the first stage…";
  const name = `Stage ${stage.number}: ${stage.label}`;
  if (stage.runs.every(isFinished)) return `${name} · ended`;
  return stage.epochs ? `${name} · epoch ${whole(stage.epochs)}` : name;
}
