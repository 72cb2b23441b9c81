// A run's points by epoch. They may come twice, out of order, or thinned out.

export class Curve {
  lastEpoch = 0;
  #columns;
  #phases = [];
  #nonZero = new Set();
  #known = new Uint8Array(0);

  constructor(columnNames) {
    this.#columns = Object.fromEntries(columnNames.map((name) => [name, new Float64Array(0)]));
  }

  /** A point replaces an earlier one of its epoch: a resumed run repeats some. */
  put(point) {
    this.#makeRoom(point.epoch);
    this.#known[point.epoch] = 1;
    for (const name in this.#columns) {
      this.#columns[name][point.epoch] = point[name] ?? NaN;
      if (point[name]) this.#nonZero.add(name);
    }
    if (point.phase) this.#phases[point.epoch] = point.phase;
    this.lastEpoch = Math.max(this.lastEpoch, point.epoch);
  }

  /** Add the REST API's columns where no point is known, as the stream's may be newer. */
  fill(columns) {
    columns.epoch.forEach((epoch, row) => {
      if (this.#known[epoch]) return;
      const point = { epoch, phase: columns.phase[row] };
      for (const name in this.#columns) point[name] = columns[name][row];
      this.put(point);
    });
  }

  /** Forget the epochs that an abandoned attempt got to, and the final one did not. */
  endAt(epoch) {
    this.#known.fill(0, epoch + 1);
    this.lastEpoch = Math.min(this.lastEpoch, epoch);
  }

  isAllZero(name) {
    return !this.#nonZero.has(name);
  }

  /** Each phase after the first, as its name and its first epoch. */
  phaseStarts() {
    const starts = [];
    this.#phases.forEach((name, epoch) => {
      if (epoch <= this.lastEpoch && name !== starts.at(-1)?.name) starts.push({ name, epoch });
    });
    return starts.slice(1);
  }

  value(name, epoch) {
    const value = this.#known[epoch] ? this.#columns[name][epoch] : NaN;
    return Number.isNaN(value) ? null : value;
  }

  /**
   * A column between two epochs, as x and y. Each of `stretches` equal parts gives only its lowest
   * and highest point, so that drawing costs the same at any length and no spike is lost.
   */
  line(name, [from, to], stretches) {
    const values = this.#columns[name];
    const first = Math.max(1, Math.floor(from));
    const last = Math.min(this.lastEpoch, Math.ceil(to));
    // A power of two, so that the parts stay put while the curve grows.
    const width = 2 ** Math.ceil(Math.log2(Math.max(1, (last - first + 1) / stretches)));
    const picked = new Set([first, last].filter((epoch) => this.#known[epoch]));
    for (let start = first; start <= last; start += width) {
      let low = 0;
      let high = 0;
      for (let epoch = start; epoch < start + width && epoch <= last; epoch++) {
        if (!this.#known[epoch]) continue;
        if (!low || values[epoch] < values[low] || Number.isNaN(values[low])) low = epoch;
        if (!high || values[epoch] > values[high] || Number.isNaN(values[high])) high = epoch;
      }
      if (low) picked.add(low).add(high);
    }
    const x = [...picked].sort((a, b) => a - b);
    return { x, y: x.map((epoch) => this.value(name, epoch)) };
  }

  #makeRoom(epoch) {
    if (epoch < this.#known.length) return;
    const grown = (array) => {
      const larger = new array.constructor(2 * epoch);
      larger.set(array);
      return larger;
    };
    this.#known = grown(this.#known);
    for (const name in this.#columns) this.#columns[name] = grown(this.#columns[name]);
  }
}
