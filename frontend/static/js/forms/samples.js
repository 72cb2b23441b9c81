// The sample cards: train or study at once with the defaults, or choose the settings first.

import { post, submitJob } from "../api.js";
import { act } from "../dom.js";
import { openJob } from "../navigation.js";
import { warmUpPlotly } from "../plotly.js";

export function samples(root) {
  for (const button of root.querySelectorAll("[data-action]")) {
    const { sample } = button.closest("[data-sample]").dataset;
    const { action } = button.dataset;
    button.onclick = () =>
      act(root, button, async () => {
        const dataset = await post(`/samples/${sample}`);
        if (action !== "configure") {
          await openJob((await submitJob({ kind: action, dataset_id: dataset.id })).id);
        } else {
          location.assign(`/jobs/new?dataset=${dataset.id}`);
        }
      });
  }
  warmUpPlotly();
}
