// The weights that a run kept. The server lays them out, so a page that opened earlier asks again.

import { embeddedData, part } from "../dom.js";
import { fetchJobPage } from "../navigation.js";
import { showFigure, themed } from "../plotly.js";

export async function showOutcome(root, jobId) {
  const outcome = part(root, "outcome");
  if (!outcome.querySelector(".plot")) {
    outcome.replaceChildren(...part(await fetchJobPage(jobId), "outcome").children);
  }
  const figures = embeddedData(outcome);
  const plot = outcome.querySelector(".plot");
  const scrolling = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    scrolling.disconnect();
    showFigure(root, plot, () => themed(figures));
  });
  scrolling.observe(plot);
}
