// Everything on a job's page but the charts: state, notices, progress and markers.

import { API } from "../api.js";
import { part, setText } from "../dom.js";
import { counted, duration, figure, percent, whole } from "../format.js";
import { isFinished } from "./stream.js";

const STOP_REASONS = {
  patience: "Patience ran out",
  epoch_limit: "At the epoch limit",
  diverged: "It diverged",
  cancelled: "It was cancelled",
};

export function showStatus(root, state) {
  showState(root, state);
  showNotices(root, state);
  showProgress(root, state);
  showMarkers(root, state);
}

function showState(root, { job }) {
  const [run] = job.runs;
  const cancelling = job.cancel_requested && !isFinished(job);
  part(root, "state").dataset.state = job.state;
  setText(part(root, "state"), cancelling ? "cancelling" : job.state);
  Object.assign(part(root, "cancel"), { hidden: isFinished(job), disabled: cancelling });
  Object.assign(part(root, "weights"), {
    hidden: !(isFinished(job) && run.outcome?.best),
    href: `${API}/runs/${run.id}/weights`,
  });
  part(root, "summary").hidden = !job.result;
  setText(part(root, "summary"), job.result?.summary ?? "");
}

function showNotices(root, { job, connection }) {
  const shown = {
    offline: connection === "offline",
    signedOut: connection === "signedOut",
    noWorker: connection === "online" && !isFinished(job) && job.workers_alive === 0,
    // A job that failed by diverging says so in its error.
    diverged: job.runs[0].state === "diverged" && job.state !== "failed",
    failed: job.state === "failed",
    cancelled: job.state === "cancelled",
  };
  for (const notice of root.querySelectorAll("[data-notice]")) {
    notice.hidden = !shown[notice.dataset.notice];
  }
  setText(part(root, "error"), job.error ?? "");
}

function showProgress(root, { job, markers }) {
  const { epoch, seconds, phase } = markers;
  const limit = job.spec.training.max_epochs;
  const facts = [`Epoch ${whole(epoch)} of at most ${whole(limit)}`];
  if (phase) facts.push(`${phase} phase`);
  if (seconds) facts.push(duration(seconds));
  const waiting = job.state === "queued" ? "Waiting for a worker" : "Training the first epoch";
  const training = epoch > 0 && job.state === "running";
  part(root, "progress").hidden = isFinished(job);
  part(root, "progress-bar").value = epoch;
  setText(part(root, "progress-text"), training ? facts.join(" · ") : `${waiting}…`);

  let placeholder = "Loading the curve…";
  if (!epoch) {
    placeholder = isFinished(job) ? "No epoch was completed" : "Appears after the first epoch";
  }
  for (const node of root.querySelectorAll("[data-placeholder]")) setText(node, placeholder);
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
    best_epoch: `Chosen by ${monitored}`,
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
