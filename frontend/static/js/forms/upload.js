// Pick or drop a file, see how it is read, then choose a table's targets or the images' size.

import { post } from "../api.js";
import { act, clearInvalid, element, markInvalid, part, showProblem } from "../dom.js";
import { counted } from "../format.js";

export function upload(form) {
  const { file: picker, target, split_column: splitColumn, image_size: imageSize } = form.elements;
  const zone = form.querySelector(".drop-zone");
  const reading = part(form, "reading");
  const invitation = reading.textContent;
  let file = null;
  let needsTarget = true;

  async function inspect(chosen) {
    file = chosen;
    clearInvalid(form);
    showProblem(form, "");
    part(form, "options").hidden = true;
    part(form, "name").textContent = file.name;
    reading.replaceChildren(element("span", { className: "spinner" }), "Reading the file…");
    const answer = await post("/datasets/inspect", withFile(file)).catch((problem) => problem);
    if (chosen !== file) return; // Another file was picked meanwhile.
    if (answer instanceof Error) {
      reading.textContent = invitation;
      showProblem(form, answer.message);
    } else {
      offer(answer);
    }
  }

  function offer({ rows, columns, warnings }) {
    const kind = columns.length ? "table" : "images";
    const tableSize = `${counted(rows, "row")} and ${counted(columns.length, "column")}`;
    reading.textContent = kind === "table" ? tableSize : counted(rows, "image");
    needsTarget = kind === "table" && !/\.npz$/i.test(file.name);
    target.options[0].text = needsTarget ? "Pick a column" : "The file's own labels";
    for (const field of form.querySelectorAll("[data-for]")) field.hidden = field.dataset.for !== kind;
    for (const extra of form.querySelectorAll('[name="target"]:not([id])')) extra.remove();
    const items = warnings.map((warning) => element("li", { textContent: warning }));
    part(form, "warnings").replaceChildren(...items);
    for (const select of [target, splitColumn]) {
      select.length = 1;
      for (const { name } of columns) select.add(new Option(name, name));
    }
    const ignored = columns.filter((column) => column.kind === "ignored" && column.missing < rows);
    part(form, "ignored").replaceChildren(...ignored.map(keepChoice));
    offerToKeep();
    part(form, "options").hidden = false;
    (kind === "table" ? target : imageSize).focus();
  }

  /** A target or the split column cannot also be a feature. */
  function offerToKeep() {
    const roles = form.querySelectorAll('[name="target"], [name="split_column"]');
    const taken = [...roles].map(({ value }) => value);
    const boxes = [...part(form, "ignored").querySelectorAll("input")];
    for (const box of boxes) box.disabled = box.parentElement.hidden = taken.includes(box.value);
    part(form, "keep").hidden = boxes.every((box) => box.disabled);
  }

  function addTarget() {
    const extra = element("select", { name: "target", ariaLabel: "Another target" });
    extra.append(...[...target.options].map(({ text, value }) => new Option(value ? text : "None", value)));
    target.parentElement.querySelector(".hint").before(extra);
    extra.focus();
  }

  async function store() {
    const body = withFile(file);
    for (const { name, value } of form.querySelectorAll(".field:not([hidden]) [name], [name]:checked:enabled")) {
      if (value) body.append(name, value);
    }
    const dataset = await post("/datasets", body);
    location.assign(`/jobs/new?dataset=${dataset.id}`);
  }

  // Emptied first, so that picking the same file after mending it counts as a change.
  picker.onclick = () => (picker.value = "");
  picker.onchange = () => picker.files.length && inspect(picker.files[0]);
  form.onchange = offerToKeep;
  target.onchange = () => clearInvalid(form);
  part(form, "add-target").onclick = addTarget;

  // The whole page takes a drop: a near miss would make the browser leave to show the file.
  document.body.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("dragged-over");
  };
  document.body.ondragleave = () => zone.classList.remove("dragged-over");
  document.body.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("dragged-over");
    if (event.dataTransfer.files.length) inspect(event.dataTransfer.files[0]);
  };

  form.onsubmit = (event) => {
    event.preventDefault();
    clearInvalid(form);
    if (target.value || !needsTarget) {
      act(form, form.querySelector(".primary"), store);
    } else {
      markInvalid(target.parentElement, target, "Pick the column to predict.");
      target.focus();
    }
  };

  if (picker.files.length) inspect(picker.files[0]); // Picked before this script ran.
}

function keepChoice({ name }) {
  const label = element("label", { className: "check" });
  label.append(element("input", { type: "checkbox", name: "keep_columns", value: name }), name);
  return label;
}

function withFile(file) {
  const body = new FormData();
  body.set("file", file);
  return body;
}
