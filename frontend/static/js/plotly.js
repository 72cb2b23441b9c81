// plotly.js is several megabytes, so it is run only where a chart is on show or one click away.

import { Problem } from "./api.js";
import { element } from "./dom.js";

let loading = null;

export function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    const script = element("script", { src: document.getElementById("plotly").href });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      loading = null;
      reject(new Problem("The charts could not be loaded. Reload the page."));
    };
    document.head.append(script);
  });
  return loading;
}

/** While the user reads: run plotly.js and draw once out of sight, as the first chart is slow. */
export async function warmUpPlotly() {
  const Plotly = await loadPlotly().catch(() => null); // The job page tries again, and reports.
  if (!Plotly || document.querySelector("[data-chart], [aria-busy]")) return; // Too late to help.
  const scrap = element("div", { className: "visually-hidden", inert: true });
  document.body.append(scrap);
  const layout = { width: 200, height: 200, shapes: [{}], annotations: [{}] };
  await Plotly.newPlot(scrap, [{ y: [0, 1], mode: "lines+markers+text", text: "a" }], layout);
  Plotly.purge(scrap);
  scrap.remove();
}
