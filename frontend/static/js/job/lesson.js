// A lesson's page: wait for the experiment, then draw its figures.

import { element, embeddedData, part, showProblem } from "../dom.js";
import { fetchPage } from "../navigation.js";
import { paced } from "../pacing.js";
import { dark, drawFigure, loadPlotly, themed } from "../plotly.js";
import { isFinished } from "./stream.js";
import { watch } from "./watch.js";

const RETRY_MS = 2000;

export function lesson(root) {
  const start = embeddedData(root);
  let drawing = false;

  async function showFigures() {
    // The server makes the figures, so a page that opened before the result asks for them.
    const page = start.figures ? root : await fetchPage(location.href);
    if (page) drawPanels(root, embeddedData(page).figures);
    else setTimeout(showFigures, RETRY_MS);
  }

  watch(root, start.job, {
    onJob(job) {
      part(root, "working").hidden = isFinished(job);
      if (job.result && !drawing) {
        drawing = true;
        showFigures();
      }
    },
  });
}

function drawPanels(root, figures) {
  const plots = figures.light.map(({ layout }) => {
    const plot = element("div", { className: "plot", role: "img", ariaLabel: layout.title.text });
    const card = element("figure", { className: "card chart" });
    card.append(plot);
    part(root, "panels").append(card);
    return plot;
  });
  const draw = paced(() => {
    const copies = structuredClone(themed(figures));
    return Promise.all(plots.map((plot, index) => drawFigure(plot, copies[index])));
  });
  loadPlotly().then(
    () => {
      dark.onchange = draw;
      new ResizeObserver(draw).observe(part(root, "panels")); // It also reports the first size.
    },
    (problem) => showProblem(root, problem.message),
  );
}
