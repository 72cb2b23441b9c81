// plotly.js is several megabytes, so it is run only where a chart is on show or one click away.

import { Problem } from "./api.js";
import { element, embeddedData, showProblem } from "./dom.js";
import { paced } from "./pacing.js";

export const dark = matchMedia("(prefers-color-scheme: dark)");
const touch = matchMedia("(pointer: coarse)");
const CONFIG = { displayModeBar: false, showTips: false, doubleClick: "autosize" };

let loading = null;
let warmedUp = false;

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

/** Of figures by theme, those that suit the page. */
export const themed = (figures) => figures[dark.matches ? "dark" : "light"];

/** Draw a figure at its element's size. plotly.js must have been loaded. */
export function drawFigure(plot, { data, layout }) {
  const fitted = { ...layout, width: plot.clientWidth, height: plot.clientHeight };
  if (touch.matches) fitted.dragmode = false; // A finger on a chart has to scroll the page.
  return window.Plotly.react(plot, data, fitted, CONFIG);
}

/** Keep a finished figure drawn, at any size and in either scheme. `choose` picks it by theme. */
export async function showFigure(root, plot, choose) {
  if (!(await loadPlotly().catch((problem) => showProblem(root, problem.message)))) return;
  const draw = paced(() => plot.isConnected && drawFigure(plot, structuredClone(choose())));
  dark.addEventListener("change", draw);
  new ResizeObserver(draw).observe(plot); // It also reports the first size.
}

/** The same, put off until the user scrolls to it. */
export function showWhenInView(root, plot, choose) {
  const scrolling = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    scrolling.disconnect();
    showFigure(root, plot, choose);
  });
  scrolling.observe(plot);
}

/** Show each figure that the server has laid out in this section of the page. */
export function showEmbeddedFigures(root, section) {
  for (const figure of section.querySelectorAll("[data-figure]")) {
    const figures = embeddedData(figure);
    showWhenInView(root, figure.querySelector(".plot"), () => themed(figures));
  }
}

/** While the user reads: run plotly.js and draw once out of sight, as the first chart is slow. */
export async function warmUpPlotly() {
  if (warmedUp) return;
  warmedUp = true;
  const Plotly = await loadPlotly().catch(() => null); // The job page tries again, and reports.
  if (!Plotly || document.querySelector(".plot, [aria-busy]")) return; // Too late to help.
  const scrap = element("div", { className: "visually-hidden", inert: true });
  document.body.append(scrap);
  const layout = { width: 200, height: 200, shapes: [{}], annotations: [{}] };
  await Plotly.newPlot(scrap, [{ y: [0, 1], mode: "lines+markers+text", text: "a" }], layout);
  Plotly.purge(scrap);
  scrap.remove();
}
