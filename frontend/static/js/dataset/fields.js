// Between a dataset's options and the fields of templates/dataset/options.html.

import { element, part } from "../dom.js";
import { scalar } from "../forms/spec.js";

const SPELLING = ["sheet", "encoding", "delimiter", "header_row", "decimal", "date_order"];
const PLAIN = ["task", "image_size", "seed"];
const NUMBERS = ["header_row", "image_size", "seed"];
const SPLITS = ["group_column", "time_column", "split_column"];
const INVISIBLE = { "\t": "tab", " ": "space" };

const shown = (value) => INVISIBLE[value] ?? value;
const targetFields = (form) => [...form.querySelectorAll('[name="target"]')];
const keepBoxes = (form) => [...part(form, "ignored").querySelectorAll("input")];

function filled(form, names) {
  const pairs = names.map((name) => [name, form.elements[name].value]);
  const typed = ([name, text]) => [name, NUMBERS.includes(name) ? scalar(text.trim()) : text];
  return Object.fromEntries(pairs.filter(([, text]) => text).map(typed));
}

export const spellingOf = (form) => ({
  ...filled(form, SPELLING),
  missing: form.elements.missing.value.split(/;|,\s/),
});

export function optionsOf(form) {
  const { split, split_by: splitBy, keep_wild_targets: keepWild } = form.elements;
  const kept = keepBoxes(form).filter((box) => box.checked && !box.disabled);
  return {
    ...spellingOf(form),
    ...filled(form, PLAIN),
    ...(split.value && { [split.value]: splitBy.value }),
    target: targetFields(form).map(({ value }) => value).filter(Boolean),
    keep_columns: kept.map(({ value }) => value),
    keep_wild_targets: keepWild.checked,
  };
}

/** The fields that do not depend on the table's columns. */
export function showOptions(form, options) {
  for (const name of [...SPELLING, ...PLAIN]) form.elements[name].value = shown(options[name]) ?? "";
  form.elements.missing.value = (options.missing ?? []).join("; ");
  form.elements.keep_wild_targets.checked = Boolean(options.keep_wild_targets);
}

/** What "Automatic" came to. */
export function showReading(form, reading) {
  for (const name of SPELLING) {
    const field = form.elements[name];
    const value = shown(reading?.[name]) ?? null;
    const text = [...(field.options ?? [])].find((option) => option.value === value)?.text ?? value;
    const automatic = value === null || field.value ? "Automatic" : `Automatic (${text})`;
    if (field.options) field.options[0].text = automatic;
    else field.placeholder = automatic;
  }
  const sheets = reading?.sheet ? [reading.sheet, ...reading.other_sheets] : [];
  form.querySelector("datalist").replaceChildren(...sheets.map((sheet) => new Option(sheet)));
}

/** Offer these columns, with those chosen that the options name. */
export function showColumns(form, { rows, columns }, options) {
  const [target, ...extras] = targetFields(form);
  const { split, split_by: splitBy } = form.elements;
  for (const select of [target, splitBy]) {
    select.replaceChildren(select.options[0], ...columns.map(({ name }) => new Option(name, name)));
  }
  for (const extra of extras) extra.remove();
  const [first, ...others] = options.target ?? [];
  choose(target, first);
  for (const name of others) choose(addTarget(form), name);
  split.value = SPLITS.find((name) => typeof options[name] === "string") ?? "";
  choose(splitBy, options[split.value]);

  const isKept = (name) => (options.keep_columns ?? []).some((kept) => areAlike(kept, name));
  const isOffered = ({ name, kind, missing }) => isKept(name) || (kind === "ignored" && missing < rows);
  const boxes = columns.filter(isOffered).map(({ name }) => keepChoice(name, isKept(name)));
  part(form, "ignored").replaceChildren(...boxes);
  showDependentFields(form);
}

export function showDependentFields(form) {
  const { split, split_by: splitBy } = form.elements;
  splitBy.hidden = !split.value;
  form.querySelector("#split-hint").textContent = split.selectedOptions[0].dataset.hint;
  // Of the columns that divide the rows, only a time can be a feature too.
  const taken = targetFields(form).map(({ value }) => value);
  if (split.value && split.value !== "time_column") taken.push(splitBy.value);
  const boxes = keepBoxes(form);
  for (const box of boxes) box.disabled = box.parentElement.hidden = taken.includes(box.value);
  part(form, "keep").hidden = boxes.every((box) => box.disabled);
}

export function addTarget(form) {
  const [target] = targetFields(form);
  const extra = element("select", { name: "target", ariaLabel: "Another target" });
  extra.append(...[...target.options].map(({ text, value }) => new Option(value ? text : "None", value)));
  target.parentElement.querySelector(".hint").before(extra);
  return extra;
}

/** The server finds a column whatever its case or padding, so stored options may differ in those. */
export const areAlike = (one, other) => one.trim().toLowerCase() === other.trim().toLowerCase();

function choose(select, name) {
  const names = [...select.options].map(({ value }) => value);
  select.value = names.includes(name) ? name : (names.find((each) => areAlike(each, name ?? "")) ?? "");
}

function keepChoice(name, checked) {
  const label = element("label", { className: "check" });
  label.append(element("input", { type: "checkbox", value: name, checked }), name);
  return label;
}
