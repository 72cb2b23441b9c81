// Pick or drop a file, see how it is read, then choose its target.

import { post } from "../api.js";
import { act, clearInvalid, element, markInvalid, part, showProblem } from "../dom.js";
import { counted } from "../format.js";

export function upload(form) {
  const { file: picker, target, task, split_column: splitColumn } = form.elements;
  const zone = form.querySelector(".drop-zone");
  const reading = part(form, "reading");
  const invitation = reading.textContent;
  let file = null;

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
    reading.textContent = `${counted(rows, "row")} and ${counted(columns.length, "column")}`;
    const items = warnings.map((warning) => element("li", { textContent: warning }));
    part(form, "warnings").replaceChildren(...items);
    for (const select of [target, splitColumn]) {
      select.length = 1;
      for (const { name } of columns) select.add(new Option(name, name));
    }
    part(form, "options").hidden = false;
    target.focus();
  }

  async function store() {
    const body = withFile(file);
    for (const { name, value } of [target, task, splitColumn]) if (value) body.set(name, value);
    const dataset = await post("/datasets", body);
    location.assign(`/jobs/new?dataset=${dataset.id}`);
  }

  // Emptied first, so that picking the same file after mending it counts as a change.
  picker.onclick = () => (picker.value = "");
  picker.onchange = () => picker.files.length && inspect(picker.files[0]);
  target.onchange = () => clearInvalid(form);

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
    if (target.value) {
      act(form, form.querySelector("button"), store);
    } else {
      markInvalid(target.parentElement, target, "Pick the column to predict.");
      target.focus();
    }
  };

  if (picker.files.length) inspect(picker.files[0]); // Picked before this script ran.
}

function withFile(file) {
  const body = new FormData();
  body.set("file", file);
  return body;
}
