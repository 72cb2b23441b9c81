// Put a curve and its markers into a figure. justright/charts/curves.py says how they are named.

const STRETCHES = 400;
const FEW_POINTS = 12;

export function columnsOf(figures) {
  const traces = Object.values(figures).flatMap((figure) => figure.data);
  return [...new Set(traces.map((trace) => trace.meta.column))];
}

/** A copy of the figure that shows the epochs in `range`. */
export function feed(figure, curve, markers, range) {
  const { data, layout } = structuredClone(figure);
  const along = (epoch) => (epoch - range[0]) / (range[1] - range[0]);
  const inSight = (epoch) => epoch != null && along(epoch) >= 0 && along(epoch) <= 1;

  for (const trace of data) {
    const { column, marker } = trace.meta;
    if (marker) {
      const epoch = markers[marker];
      trace.x = inSight(epoch) ? [epoch] : [];
      trace.y = trace.x.map(() => curve.value(column, epoch));
      // The label goes to the side away from the kept epoch's line, where there is room.
      if (along(epoch) > (markers.best_epoch > epoch ? 0.3 : 0.7)) trace.textposition = "bottom left";
    } else {
      Object.assign(trace, curve.line(column, range, STRETCHES));
      if (trace.x.length <= FEW_POINTS) trace.mode = "lines+markers"; // One point makes no line.
    }
  }
  for (const shape of layout.shapes) {
    const epochs = shape.name.split(" ").map((name) => markers[name]);
    if (epochs.every((epoch) => epoch != null)) {
      Object.assign(shape, { visible: true, x0: epochs[0], x1: epochs.at(-1) });
    }
  }
  for (const label of layout.annotations) {
    if (inSight(markers[label.name])) Object.assign(label, { visible: true, x: markers[label.name] });
  }
  for (const { name, epoch } of curve.phaseStarts()) {
    const x = epoch - 0.5; // Between the old phase's last point and the new one's first.
    if (!inSight(x)) continue;
    layout.shapes.unshift({ ...layout.meta.phase.line, visible: true, x0: x, x1: x });
    layout.annotations.push({ ...layout.meta.phase.label, visible: true, x, text: name });
  }
  Object.assign(layout.xaxis, { range: [...range], autorange: false });
  if (range[1] - range[0] < 8) layout.xaxis.dtick = 1; // There are no half epochs.
  return { data, layout };
}
