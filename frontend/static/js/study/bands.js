// The curves of a study's settings. Only a few are drawn: the baseline and the best, until the user
// chooses. justright/charts/studies.py says how a figure is filled.

import { get } from "../api.js";
import { element, part, setText, showProblem } from "../dom.js";
import { isFinished } from "../job/stream.js";
import { paced } from "../pacing.js";
import { dark, drawFigure, loadPlotly, themed } from "../plotly.js";

const BEST_SHOWN = 3;
const REST_MS = 1000;
const FEW_POINTS = 3;

export class Bands {
  #curves = null;
  #asked = 0;
  #places = new Map(); // The settings on show, with their places in the palette.
  #chosenByUser = false;
  #legendKey = null;

  constructor(root, job, { figures, baseline, names }) {
    Object.assign(this, { root, job, figures, baseline, names: new Map(names) });
    this.plots = [...root.querySelectorAll("[data-chart]")];
    this.paletteSize = this.#meta.palette.length;
    this.redraw = paced(() => this.#draw());
    this.refresh = paced(() => this.#fetch(), REST_MS);

    part(root, "add-curve").onchange = ({ target }) => this.#toggle(target.value);
    dark.addEventListener("change", this.redraw);
    new ResizeObserver(this.redraw).observe(this.plots[0]);
    loadPlotly().then(this.redraw, (problem) => showProblem(root, problem.message));
  }

  noteJob(job) {
    this.job = job;
    if (isFinished(job)) this.#fetch();
    else this.refresh();
  }

  get #meta() {
    return themed(this.figures)[this.plots[0].dataset.chart].layout.meta;
  }

  async #fetch() {
    const asked = ++this.#asked;
    const query = this.plots.map((plot) => `figure=${plot.dataset.chart}`).join("&");
    const answer = await get(`/jobs/${this.job.id}/curves?${query}`).catch(() => null);
    if (asked !== this.#asked) return;
    if (!answer) {
      this.refresh();
      return;
    }
    this.#curves = new Map(answer.map((curve) => [curve.label, curve]));
    if (!this.#chosenByUser) this.#showOnly([this.baseline, ...this.#best()]);
    this.redraw();
  }

  #best() {
    const lowest = (label) => {
      const { mean } = this.#curves.get(label).figures[this.plots[0].dataset.chart];
      return Math.min(Number.MAX_VALUE, ...mean.filter((value) => value !== null));
    };
    const ranked =
      this.job.result?.ranking.filter((row) => row.usable_runs).map((row) => row.label) ??
      [...this.#curves.keys()].sort((a, b) => lowest(a) - lowest(b));
    return ranked.filter((label) => label !== this.baseline).slice(0, BEST_SHOWN);
  }

  /** A setting that stays on show keeps its colour. */
  #showOnly(labels) {
    this.#places = new Map([...this.#places].filter(([label]) => labels.includes(label)));
    for (const label of labels) {
      if (this.#places.has(label) || !this.#curves.has(label)) continue;
      const taken = [...this.#places.values()];
      const free = [...Array(this.paletteSize).keys()].find((place) => !taken.includes(place));
      this.#places.set(label, label === this.baseline ? null : free);
    }
  }

  #toggle(label) {
    this.#chosenByUser = true;
    let labels = [...this.#places.keys()].filter((other) => other !== label);
    if (!this.#places.has(label)) labels.push(label);
    // With no colour left, the setting that has been on show longest makes room.
    const coloured = labels.filter((other) => other !== this.baseline);
    if (coloured.length > this.paletteSize) labels = labels.filter((other) => other !== coloured[0]);
    this.#showOnly(labels);
    this.redraw();
  }

  #colour(label) {
    return label === this.baseline ? this.#meta.baseline : this.#meta.palette[this.#places.get(label)];
  }

  async #draw() {
    if (!this.#curves) return;
    this.#drawLegend();
    for (const plot of this.plots) {
      const placeholder = plot.nextElementSibling;
      if (!this.#curves.size) {
        setText(placeholder, isFinished(this.job) ? "No epoch was completed" : "Appears after the first epoch");
      } else if (window.Plotly) {
        const { layout } = structuredClone(themed(this.figures)[plot.dataset.chart]);
        const pairs = [...this.#places.keys()].map((label) => this.#traces(label, plot.dataset.chart));
        await drawFigure(plot, { layout, data: [...pairs.map(([band]) => band), ...pairs.map(([, mean]) => mean)] });
        placeholder.hidden = true;
        await new Promise((resume) => setTimeout(resume)); // Let clicks and painting in between.
      }
    }
  }

  #traces(label, column) {
    const { epoch, figures } = this.#curves.get(label);
    const { mean, low, high } = figures[column];
    const color = this.#colour(label);
    const known = [...epoch.keys()].filter((index) => mean[index] !== null);
    const around = (upper, lower) => [...known.map((at) => upper[at]), ...known.map((at) => lower[at]).reverse()];
    const band = { ...this.#meta.band, x: around(epoch, epoch), y: around(high, low), fillcolor: color };
    const line = { ...this.#meta.mean, name: this.names.get(label), x: epoch, y: mean };
    line.line = { ...line.line, color, dash: label === this.baseline ? "dot" : "solid" };
    if (epoch.length <= FEW_POINTS) line.mode = "lines+markers"; // One point makes no line.
    return [band, line];
  }

  #drawLegend() {
    const shown = [...this.#places.keys()];
    const others = [...this.names.keys()].filter((label) => this.#curves.has(label) && !shown.includes(label));
    // Left alone while it is the same, so that an open list stays open.
    const key = JSON.stringify([shown, others, dark.matches]);
    if (key === this.#legendKey) return;
    this.#legendKey = key;
    const entries = shown.map((label) => {
      const entry = element("button", { className: "button", ariaLabel: `Hide ${label}` });
      entry.append(element("span", { textContent: label }));
      entry.style.setProperty("--colour", this.#colour(label));
      entry.style.setProperty("--dash", label === this.baseline ? "dotted" : "solid");
      entry.onclick = () => this.#toggle(label);
      return entry;
    });
    part(this.root, "shown").replaceChildren(...entries);
    const select = part(this.root, "add-curve");
    select.replaceChildren(new Option("Show another setting…", ""), ...others.map((label) => new Option(label, label)));
    select.disabled = !others.length;
  }
}
