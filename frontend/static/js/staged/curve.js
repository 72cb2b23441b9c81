// The curves of a job's stages, one after another on one axis. It is drawn like a run's curve.

import { Curve } from "../job/curve.js";

export class StagedCurve {
  #columnNames;
  #curves = new Map(); // By run. A point may come before the news of its run.
  #runs = [];

  constructor(columnNames) {
    this.#columnNames = columnNames;
  }

  of(runId) {
    if (!this.#curves.has(runId)) this.#curves.set(runId, new Curve(this.#columnNames));
    return this.#curves.get(runId);
  }

  /** Only these runs are shown: a job that starts again has new ones. */
  setRuns(runs) {
    this.#runs = runs;
  }

  /** Each stage with the epochs before it, and its own. Its longest run says how many those are. */
  get stages() {
    const stages = [];
    let before = 0;
    for (const [number, runs] of Map.groupBy(this.#runs, (run) => run.stage)) {
      const epochs = Math.max(...runs.map((run) => Math.max(run.epoch, this.of(run.id).lastEpoch)));
      stages.push({ number, runs, before, epochs, label: runs.map((run) => run.label).join(" · ") });
      before += epochs;
    }
    return stages;
  }

  get lastEpoch() {
    return this.stages.reduce((sum, { epochs }) => sum + epochs, 0);
  }

  isAllZero(name) {
    return this.#runs.every((run) => this.of(run.id).isAllZero(name));
  }

  phaseStarts() {
    return [];
  }

  /** One trace for all runs. A gap parts runs side by side from each other and from the rest. */
  line(name, [from, to], stretches) {
    const points = [];
    for (const { number, runs, before, epochs } of this.stages) {
      // One epoch more on each side, which joins a stage in sight to its neighbours.
      const range = [Math.max(1, from - before - 1), Math.min(epochs, to - before + 1)];
      if (range[0] > range[1]) continue;
      const share = Math.ceil((stretches * (range[1] - range[0] + 1)) / (to - from));
      const gap = runs.length > 1 ? [[null, null, ""]] : [];
      for (const { id, label } of runs) {
        const { x, y } = this.of(id).line(name, range, share);
        const own = x.map((epoch, at) => [before + epoch, y[at], `${number}. ${label}, epoch ${epoch}`]);
        points.push(...gap, ...own, ...gap);
      }
    }
    const [x, y, text] = [0, 1, 2].map((column) => points.map((point) => point[column]));
    return { x, y, text };
  }
}
