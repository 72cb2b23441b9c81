// Mark the stages in a chart: every second one is shaded, and each is named if it has the room.

const LETTER_PX = 7;
const PADDING_PX = 6;

export function markStages(layout, plot, stages) {
  const { band, label } = layout.meta.stage;
  const [from, to] = layout.xaxis.range;
  const pixelsPerEpoch = (plot.clientWidth - layout.margin.l - layout.margin.r) / (to - from);
  const outlines = [];
  let free = -Infinity; // Where the last label ends.
  for (const stage of stages) {
    // A stage begins halfway between its first point and the one before.
    const left = Math.max(from, stage.before + 0.5);
    const right = Math.min(to, stage.before + stage.epochs + 0.5);
    if (right <= left) continue;
    if (stage.number % 2 === 0) outlines.push(`M${left},0L${left},1L${right},1L${right},0Z`);

    const epochsFor = (text) => (text.length * LETTER_PX + PADDING_PX) / pixelsPerEpoch;
    const name = `${stage.number}. ${stage.label}`;
    const text = epochsFor(name) <= right - left ? name : `${stage.number}`;
    const x = (left + right) / 2;
    if (x - epochsFor(text) / 2 < free) continue;
    free = x + epochsFor(text) / 2;
    layout.annotations.push({ ...label, x, text });
  }
  if (outlines.length) layout.shapes.push({ ...band, path: outlines.join("") });
}
