// A study's page: its progress, its table and its curves, and at the end its verdict.

import { element, embeddedData, part } from "../dom.js";
import { counted, whole } from "../format.js";
import { keepFresh, showProgress } from "../job/fresh.js";
import { isFinished } from "../job/stream.js";
import { watch } from "../job/watch.js";
import { showWhenInView, themed } from "../plotly.js";
import { Bands } from "./bands.js";
import { modelMaker } from "./model-maker.js";

export function study(root) {
  const start = embeddedData(root);
  const bands = new Bands(root, start.job, start.curves);
  const showTicks = modelMaker(root);
  const noteJob = keepFresh(root, start.job, ({ sweeps }) => {
    showTicks();
    showSweeps(root, sweeps);
  });
  showSweeps(root, start.sweeps);

  watch(root, start.job, {
    after: start.after, // Curves come summed up over REST, so no point is replayed.
    onPoint: () => bands.refresh(),
    onJob(job) {
      const ended = job.runs.filter(isFinished).length;
      const training = job.runs.filter((run) => run.state === "running").length;
      const text =
        ended === job.runs.length
          ? "Every run has ended. Working out the verdict and the model…"
          : `${whole(ended)} of ${counted(job.runs.length, "run")} ended · ${whole(training)} in training`;
      showProgress(root, job, ended / job.runs.length, text);
      noteJob(job);
      bands.noteJob(job);
    },
  });
}

function showSweeps(root, figures) {
  const panels = part(root, "sweeps");
  if (!figures || panels.children.length) return;
  figures.light.forEach(({ layout: { meta } }, index) => {
    const caption = element("figcaption");
    caption.append(
      element("h2", { textContent: meta.heading }),
      element("p", { className: "hint", textContent: meta.about }),
    );
    const plot = element("div", { className: "plot", role: "img", ariaLabel: meta.heading });
    const card = element("figure", { className: "card chart" });
    card.append(caption, plot);
    panels.append(card);
    showWhenInView(root, plot, () => themed(figures)[index]);
  });
}
