// The charts of a run. They share their zoom in epochs, and keep it while points arrive.

import { element, part } from "../dom.js";
import { dark, drawFigure, themed } from "../plotly.js";
import { columnsOf, feed } from "./feed.js";

const FEWEST_EPOCHS = 5;

export class Charts {
  #epochs = null;
  #heights = new Map();
  #dragging = false;
  #listening = new Set();
  #inView = new Set();

  /** `onChange` asks for a redraw. `mark` may add to each layout before it is drawn. */
  constructor(root, figures, onChange, mark = () => {}) {
    Object.assign(this, { figures, onChange, mark });
    this.plots = [...root.querySelectorAll("[data-chart]")];
    this.logScale = part(root, "log-scale");
    this.resetZoom = part(root, "reset-zoom");

    this.logScale.onchange = () => this.#zoomTo(this.#epochs);
    this.resetZoom.onclick = () => this.#zoomTo(null);
    dark.onchange = () => {
      this.#drawLegends();
      onChange();
    };
    const resizing = new ResizeObserver(onChange);
    const scrolling = new IntersectionObserver((entries) => this.#noteScroll(entries));
    this.lazyPlots = this.plots.filter((plot) => plot.closest("[data-lazy]"));
    for (const plot of this.lazyPlots) scrolling.observe(plot);
    for (const plot of this.plots) {
      resizing.observe(plot);
      plot.addEventListener("pointerdown", ({ button }) => (this.#dragging = button === 0));
    }
    for (const name of ["pointerup", "pointercancel"]) {
      addEventListener(name, () => {
        if (this.#dragging) onChange();
        this.#dragging = false;
      });
    }
    this.#drawLegends();
  }

  get zoomed() {
    return this.#epochs !== null;
  }

  async draw(curve, markers) {
    for (const plot of this.lazyPlots) {
      const columns = columnsOf([this.#template(plot)]);
      plot.closest("figure").hidden = columns.every((column) => curve.isAllZero(column));
    }
    const due = this.plots.filter((plot) => !this.lazyPlots.includes(plot) || this.#inView.has(plot));
    // All are fed first, so that they show the same moment although points arrive in between.
    const fed = due.map((plot) => [plot, this.#figureFor(plot, curve, markers)]);
    for (const [plot, figure] of fed) {
      if (this.#dragging) return; // A redraw would move the axes under the user's hand.
      await drawFigure(plot, figure);
      plot.nextElementSibling.hidden = true;
      if (!this.#listening.has(plot)) {
        this.#listening.add(plot);
        plot.on("plotly_relayout", (changes) => this.#noteZoom(plot, changes));
      }
      await new Promise((resume) => setTimeout(resume)); // Let clicks and painting in between.
    }
  }

  #noteScroll(entries) {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) this.#inView.add(target);
      else this.#inView.delete(target);
    }
    this.onChange();
  }

  #template(plot) {
    return themed(this.figures)[plot.dataset.chart];
  }

  #figureFor(plot, curve, markers) {
    const last = Math.max(curve.lastEpoch, markers.stopped_epoch ?? 0, FEWEST_EPOCHS);
    const figure = feed(this.#template(plot), curve, markers, this.#epochs ?? [0, last * 1.02]);
    const { layout } = figure;
    layout.showlegend = false;
    // Errors reach zero and the gap crosses it, which a log scale cannot show.
    if (this.logScale.checked && plot.dataset.chart === "loss") layout.yaxis.type = "log";
    if (this.#heights.has(plot)) layout.yaxis.range = [...this.#heights.get(plot)];
    this.mark(layout, plot);
    return figure;
  }

  #noteZoom(plot, changes) {
    const changed = (axis) => Object.keys(changes).some((key) => key.startsWith(axis));
    const rangeOf = (axis) => (plot.layout[axis].autorange ? null : [...plot.layout[axis].range]);
    if (changed("xaxis")) this.#zoomTo(rangeOf("xaxis"));
    if (changed("yaxis")) {
      if (rangeOf("yaxis")) this.#heights.set(plot, rangeOf("yaxis"));
      else this.#heights.delete(plot);
    }
    this.resetZoom.disabled = !this.zoomed && !this.#heights.size;
  }

  #zoomTo(epochs) {
    this.#epochs = epochs;
    this.#heights.clear();
    this.resetZoom.disabled = !this.zoomed;
    this.onChange();
  }

  // In the page and not in the plot, where it would collide with the markers on a phone.
  #drawLegends() {
    for (const plot of this.plots) {
      const lines = this.#template(plot).data.filter((trace) => trace.showlegend !== false);
      const entries = lines.map(({ name, line }) => {
        const entry = element("span", { textContent: name });
        entry.style.setProperty("--colour", line.color);
        entry.style.setProperty("--dash", line.dash === "solid" ? "solid" : "dotted");
        return entry;
      });
      plot.closest("figure").querySelector(".legend").replaceChildren(...entries);
    }
  }
}
