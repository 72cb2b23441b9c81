// Pick or drop a file. It is sent once, and the choices about it follow.

import { post } from "../api.js";
import { part, showProblem } from "../dom.js";
import { optionsForm } from "./options.js";

export function upload(form) {
  const picker = form.elements.file;
  const zone = form.querySelector(".drop-zone");
  const invitation = part(form, "status").textContent;
  const options = optionsForm(form);
  let latest = null;

  async function send(file) {
    latest = file;
    part(form, "name").textContent = file.name;
    options.wait("Uploading the file…");
    const body = new FormData();
    body.set("file", file);
    const answer = await post("/uploads", body).catch((problem) => problem);
    if (file !== latest) return; // Another file was picked meanwhile.
    if (answer instanceof Error) {
      part(form, "status").textContent = invitation;
      showProblem(form, answer.message);
    } else {
      await options.offer(answer.id);
    }
  }

  // Emptied first, so that picking the same file after mending it counts as a change.
  picker.onclick = () => (picker.value = "");
  picker.onchange = () => picker.files.length && send(picker.files[0]);

  // The whole page takes a drop: a near miss would make the browser leave to show the file.
  document.body.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("dragged-over");
  };
  document.body.ondragleave = () => zone.classList.remove("dragged-over");
  document.body.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("dragged-over");
    if (event.dataTransfer.files.length) send(event.dataTransfer.files[0]);
  };

  if (picker.files.length) send(picker.files[0]); // Picked before this script ran.
}
