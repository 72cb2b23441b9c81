// Read the first predictions out of the server's CSV, and count the rest.

import { Problem } from "../api.js";

const ROWS_SHOWN = 10;

/** Each row has `outputs`, one for each class or target: name, value, low, high and spread. */
export async function readAnswer(response, model) {
  const text = await response.text().catch(() => {
    throw new Problem("The server's answer broke off. Try again.");
  });
  const [titles, ...lines] = firstLines(text, 1 + ROWS_SHOWN);
  return {
    text,
    rows: lines.map((cells) => readRow(cells, titles[0] === "file", model)),
    count: text.replace(/"[^"]*"/g, "").split("\n").length - 2,
    warnings: JSON.parse(response.headers.get("Justright-Warnings")),
  };
}

function firstLines(text, most) {
  const lines = [[]];
  for (const [, quoted, bare, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^,\n]*))([,\n])/gy)) {
    lines.at(-1).push(bare ?? quoted.replaceAll('""', '"'));
    if (end === "\n" && lines.push([]) > most) break;
  }
  return lines.slice(0, -1);
}

/** After the file and the label come blocks of numbers, each with a column for every output. */
function readRow(cells, hasFile, { classes, targets }) {
  const file = hasFile ? cells.shift() : null;
  const names = classes.length ? classes : targets;
  const blocks = classes.length ? ["value", "spread"] : ["value", "low", "high", "spread"];
  const numbers = cells.slice(classes.length ? 1 : 0).map(Number);
  const outputs = names.map((name, place) => ({
    name,
    ...Object.fromEntries(blocks.map((key, block) => [key, numbers[block * names.length + place]])),
  }));
  if (classes.length) outputs.sort((one, other) => other.value - one.value);
  return { file, outputs };
}
