// A training job in words and figures: its progress, its markers and its weights.

import { API } from "../api.js";
import { part, setText } from "../dom.js";
import { counted, duration, figure, percent, whole } from "../format.js";
import { isFinished } from "./stream.js";
import { waitingText } from "./watch.js";

const STOP_REASONS = {
  patience: "Patience ran out",
  epoch_limit: "At the epoch limit",
  diverged: "It diverged",
  cancelled: "It was cancelled",
};

export function showStatus(root, state) {
  offerWeights(root, state);
  showProgress(root, state);
  showMarkers(root, state);
}

function offerWeights(root, { job }) {
  const [run] = job.runs;
  Object.assign(part(root, "weights"), {
    hidden: !(isFinished(job) && run.outcome?.best) || run.stage !== null,
    href: `${API}/runs/${run.id}/weights`,
  });
}

function showProgress(root, { job, markers }) {
  const { epoch, seconds, phase } = markers;
  const limit = job.spec.training.max_epochs;
  const facts = [`Epoch ${whole(epoch)} of at most ${whole(limit)}`];
  if (phase) facts.push(`${phase} phase`);
  if (seconds) facts.push(duration(seconds));
  const waiting = job.state === "queued" ? waitingText(job) : "Working on the first epoch…";
  const training = epoch > 0 && job.state === "running";
  part(root, "progress").hidden = isFinished(job);
  part(root, "first-epoch").hidden = epoch > 0 || job.state !== "running";
  part(root, "effects").hidden = !epoch;
  part(root, "progress-bar").value = epoch;
  setText(part(root, "progress-text"), training ? facts.join(" · ") : waiting);
  showPlaceholders(root, job, epoch);
}

export function showPlaceholders(root, job, epoch) {
  const reason = isFinished(job) ? "No epoch was completed" : "Appears after the first epoch";
  for (const node of root.querySelectorAll("[data-placeholder]")) {
    setText(node, epoch ? "Loading the curve…" : reason);
    if (!epoch) node.hidden = false; // A job that starts again takes back what was drawn.
  }
}

function showMarkers(root, { job, task, markers, curve }) {
  const { monitor, patience } = job.spec.early_stopping;
  const classes = task === "classification";
  const score = (column, epoch, name, format) => {
    const value = curve.value(column, epoch);
    return value === null ? "" : `Validation ${name} ${format(value)}`;
  };
  const [loss, error] = classes ? ["loss", "error"] : ["RMSE", "MAE"];
  const monitored = { loss, error, calibrated_loss: classes ? "calibrated loss" : loss }[monitor];
  const notes = {
    best_epoch: job.runs[0].stage ? "A stage keeps its last" : `Chosen by ${monitored}`,
    lowest_loss_epoch: score("val_loss", markers.lowest_loss_epoch, loss, figure),
    lowest_error_epoch: score("val_error", markers.lowest_error_epoch, error, classes ? percent : figure),
    stopped_epoch: STOP_REASONS[job.runs[0].outcome?.stop_reason] ?? (isFinished(job) ? "" : "Not yet"),
    patience_left: `Of ${counted(patience, "epoch")} with no new best`,
  };
  for (const tile of root.querySelectorAll("[data-marker]")) {
    const name = tile.dataset.marker;
    const unit = name.endsWith("_epoch") ? "Epoch " : "";
    setText(tile.querySelector(".value"), markers[name] == null ? "–" : unit + whole(markers[name]));
    setText(tile.querySelector(".hint"), notes[name]);
  }
}
