// A lesson's page: wait for the experiment, then draw its figures.

import { element, embeddedData, part, setText } from "../dom.js";
import { fetchJobPage } from "../navigation.js";
import { showFigure, themed } from "../plotly.js";
import { isFinished } from "./stream.js";
import { waitingText, watch } from "./watch.js";

const WORKING = "Working on the experiment… The charts appear when it ends, within about 30 seconds.";

export function lesson(root) {
  const start = embeddedData(root);
  let drawing = false;

  watch(root, start.job, {
    async onJob(job) {
      part(root, "working").hidden = isFinished(job);
      setText(part(root, "working-text"), job.state === "queued" ? waitingText(job) : WORKING);
      if (!job.result || drawing) return;
      drawing = true;
      // The server makes the figures, so a page that opened before the result asks for them.
      drawPanels(root, start.figures ?? embeddedData(await fetchJobPage()).figures);
    },
  });
}

function drawPanels(root, figures) {
  figures.light.forEach(({ layout }, index) => {
    const plot = element("div", { className: "plot", role: "img", ariaLabel: layout.title.text });
    const card = element("figure", { className: "card chart" });
    card.append(plot);
    part(root, "panels").append(card);
    showFigure(root, plot, () => themed(figures)[index]);
  });
}
