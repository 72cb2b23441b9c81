// The form that makes a dataset of a stored upload. Each change of the spelling reads it again.

import { postJson, Problem } from "../api.js";
import { act, clearInvalid, element, markInvalid, part, showProblem } from "../dom.js";
import { counted } from "../format.js";
import { addTarget, areAlike, optionsOf, showColumns, showDependentFields, showOptions, showReading, spellingOf } from "./fields.js";

export function openDataset(made, from) {
  if (made.id === from) throw new Problem("That changes nothing: it makes this dataset again.");
  location.assign(`/datasets/${made.id}`);
}

/** `wait` hides the choices, and `offer` shows those for an upload, or for a dataset made of one. */
export function optionsForm(form) {
  const { target, split, split_by: splitBy, image_size: imageSize } = form.elements;
  const status = part(form, "status");
  let source = null;
  let inspection = null;
  let latest = null;

  function wait(doing) {
    latest = inspection = null;
    clearInvalid(form);
    showProblem(form, "");
    for (const name of ["options", "more", "submit"]) part(form, name).hidden = true;
    status.replaceChildren(element("span", { className: "spinner" }), doing);
  }

  async function offer(uploadId, dataset = null) {
    source = { path: `/uploads/${uploadId}`, dataset };
    const options = dataset ? { ...dataset.options, target: dataset.targets } : {};
    showOptions(form, options);
    if (dataset) show({ ...dataset, warnings: [] }, options);
    else await inspect(options);
    if (inspection) (inspection.columns.length ? target : imageSize).focus();
  }

  function inspect(options) {
    clearInvalid(form);
    showProblem(form, "");
    status.replaceChildren(element("span", { className: "spinner" }), "Reading the file…");
    const asked = postJson(`${source.path}/inspect`, spellingOf(form))
      .catch((problem) => problem)
      .then((answer) => {
        if (asked !== latest) return; // Something changed meanwhile.
        if (answer instanceof Error) refuse(answer);
        else show(answer, options ?? optionsOf(form));
      });
    return (latest = asked);
  }

  function show(answer, options) {
    const { rows, columns, warnings, reading } = (inspection = answer);
    const kind = columns.length ? "table" : "images";
    const size = kind === "table" ? `${counted(rows, "row")} and ${counted(columns.length, "column")}` : counted(rows, "image");
    status.textContent = answer.id ? "" : size;
    target.options[0].text = needsTarget() ? "Pick a column" : "The file's own labels";
    for (const field of form.querySelectorAll("[data-for]")) field.hidden = field.dataset.for !== kind;
    part(form, "spelling").hidden = kind !== "table";
    part(form, "warnings").replaceChildren(...warnings.map((text) => element("li", { textContent: text })));
    showReading(form, reading);
    showColumns(form, answer, options);
    for (const name of ["options", "more", "submit"]) part(form, name).hidden = false;
  }

  function refuse(problem) {
    inspection = null;
    status.textContent = "";
    part(form, "options").hidden = true;
    for (const name of ["spelling", "more", "submit"]) part(form, name).hidden = false;
    showProblem(form, problem.message);
    pointAtOption(problem.message);
  }

  /** A refusal names the option that settles it. */
  function pointAtOption(message) {
    const words = message.match(/\w+/g).reverse();
    const fields = [...part(form, "more").querySelectorAll("[name]")];
    const named = words.map((word) => fields.find(({ name }) => name === word)).find(Boolean);
    if (!named) return;
    part(form, "more").open = true;
    named.focus();
  }

  const needsTarget = () => inspection.columns.length > 0 && inspection.reading.format !== "npz";

  async function make() {
    await latest;
    if (!inspection) return inspect();
    const options = optionsOf(form);
    if (needsTarget() && !options.target.length) return ask(target, "Pick the column to predict.");
    if (split.value && !splitBy.value) return ask(splitBy, "Pick the column to divide by.");
    try {
      const made = await postJson(`${source.path}/datasets`, { ...options, kinds: kindsKept(options) });
      openDataset(made, source.dataset?.id);
    } catch (problem) {
      pointAtOption(problem.message);
      throw problem;
    }
  }

  function ask(select, message) {
    markInvalid(select.parentElement, select, message);
    select.focus();
  }

  /** The kinds that were set before, but for columns that are gone or have been given a use. */
  function kindsKept({ target: targets, keep_columns: kept }) {
    const used = [...targets, ...kept, split.value && splitBy.value];
    const stands = ([name, kind]) =>
      inspection.columns.some((column) => areAlike(column.name, name)) &&
      !(kind === "ignored" && used.some((each) => areAlike(each, name)));
    return Object.fromEntries(Object.entries(source.dataset?.options.kinds ?? {}).filter(stands));
  }

  part(form, "add-target").onclick = () => addTarget(form).focus();
  part(form, "spelling").onchange = () => inspect();
  part(form, "options").onchange = () => {
    clearInvalid(form);
    showDependentFields(form);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    clearInvalid(form);
    if (!part(form, "submit").hidden) act(form, form.querySelector(".primary"), make);
  };
  return { wait, offer };
}
