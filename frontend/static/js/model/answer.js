// Show a model's answer: one prediction in full, or the first of many and all as a download.

import { element } from "../dom.js";
import { counted, figure, percent, whole } from "../format.js";

const CLASSES_IN_SIGHT = 5;

function node(tag, className, ...children) {
  const made = element(tag, { className });
  made.append(...children);
  return made;
}

export function showAnswer(root, model, { text, rows, count, warnings }) {
  const hasClasses = model.classes.length > 0;
  const earlier = root.querySelector("[download]");
  if (earlier) URL.revokeObjectURL(earlier.href);
  const download = element("a", {
    className: "button",
    textContent: count === 1 ? "Download as CSV" : `Download all ${whole(count)} as CSV`,
    href: URL.createObjectURL(new Blob([text], { type: "text/csv" })),
    download: "predictions.csv",
  });
  const showOne = hasClasses ? probabilities : values;
  root.replaceChildren(
    node("ul", "notice warning", ...warnings.map((warning) => node("li", "", warning))),
    ...(count === 1 ? showOne(rows[0].outputs) : table(rows, count, hasClasses)),
    node("div", "row", download),
  );
}

const spreadText = ({ spread }, format) => (spread === undefined ? "" : ` · spread ${format(spread)}`);

const intervalText = ({ low, high }) => `${figure(low)} to ${figure(high)}`;

function probabilities(outputs) {
  const list = (some) => node("ol", "outputs", ...some.map(tally));
  const label = node("p", "predicted", outputs[0].name);
  const shown = [node("div", "", node("p", "eyebrow", "Most likely"), label)];
  shown.push(list(outputs.slice(0, CLASSES_IN_SIGHT)));
  const rest = outputs.slice(CLASSES_IN_SIGHT);
  if (rest.length) {
    shown.push(node("details", "", node("summary", "", `${whole(rest.length)} more`), list(rest)));
  }
  return shown;
}

function tally(output) {
  const bar = node("span", "bar");
  bar.style.setProperty("--share", output.value);
  const share = node("span", "number", percent(output.value), node("span", "hint", spreadText(output, percent)));
  return node("li", "tally", node("span", "", output.name), share, bar);
}

function values(outputs) {
  const entry = (output) =>
    node(
      "div",
      "",
      node("dt", "", output.name),
      node("dd", "predicted", figure(output.value)),
      node("dd", "hint", `Approximate 90% interval: ${intervalText(output)}${spreadText(output, figure)}`),
    );
  return [node("dl", "figures", ...outputs.map(entry))];
}

/** Each column is a title, its cells' class, and how to read its cell from a row. */
function columnsOf(first, hasClasses) {
  const columns = [[first.file ? "File" : "Row", "muted", (row, index) => row.file ?? index + 1]];
  const format = hasClasses ? percent : figure;
  first.outputs.slice(0, hasClasses ? 1 : undefined).forEach(({ name, spread }, place) => {
    const add = (title, style, read) => columns.push([title, style, (row) => read(row.outputs[place])]);
    if (hasClasses) add("Label", "", (output) => output.name);
    add(hasClasses ? "Probability" : name, "number", ({ value }) => format(value));
    if (!hasClasses) add("Approx. 90% interval", "number muted", intervalText);
    if (spread !== undefined) add("Spread", "number", (output) => format(output.spread));
  });
  return columns;
}

function table(rows, count, hasClasses) {
  const columns = columnsOf(rows[0], hasClasses);
  const head = node("tr", "", ...columns.map(([title, style]) => node("th", style, title)));
  const lines = rows.map((row, index) =>
    node("tr", "", ...columns.map(([, style, read]) => node("td", style, read(row, index)))),
  );
  const all = counted(count, "prediction");
  return [
    node("h3", "", count > rows.length ? `The first ${rows.length} of ${all}` : all),
    node("div", "rows", node("table", "", node("thead", "", head), node("tbody", "", ...lines))),
  ];
}
