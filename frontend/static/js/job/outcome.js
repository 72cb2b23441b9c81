// The weights that a run kept. The server lays them out, so a page that opened earlier asks again.

import { embeddedData, part } from "../dom.js";
import { fetchJobPage } from "../navigation.js";
import { showWhenInView, themed } from "../plotly.js";

export async function showOutcome(root) {
  const outcome = part(root, "outcome");
  if (!outcome.querySelector(".plot")) {
    outcome.replaceChildren(...part(await fetchJobPage(), "outcome").children);
  }
  const plot = outcome.querySelector(".plot");
  if (!plot) return;
  const figures = embeddedData(outcome);
  showWhenInView(root, plot, () => themed(figures));
}
