// The form that predicts from a typed row or a file, and the same request as curl.

import { API, post, postJson, Problem } from "../api.js";
import { act, embeddedData, part } from "../dom.js";
import { showAnswer } from "./answer.js";
import { readAnswer } from "./csv.js";
import { typedRow } from "./row.js";

export function predict(root, path, curl) {
  const model = embeddedData(root);
  const form = root.querySelector("form");
  const answer = part(root, "answer");
  const { source, file: picker, samples } = form.elements;
  const readRow = source && typedRow(part(form, "row"), model.features);
  let file = null;

  const isRow = () => source?.value === "row";
  const sampling = () => (samples?.checked ? { samples: samples.value } : {});
  const rows = () => ({ rows: [readRow()] });
  const address = (options) => [path, new URLSearchParams(options)].join("?").replace(/\?$/, "");

  function showRequest() {
    if (source) part(form, "row").hidden = !isRow();
    part(form, "file").hidden = isRow();
    const name = file?.name ?? (source ? "rows.csv" : "image.png");
    const [option, body] = isRow() ? ["--json", JSON.stringify(rows())] : ["-F", filePart(name)];
    curl.textContent = [
      `curl ${quoted(location.origin + API + address(sampling()))}`,
      '-H "Authorization: Bearer $JUSTRIGHT_TOKEN"',
      `${option} ${quoted(body)}`,
    ].join(" \\\n  ");
  }

  function send(url) {
    if (isRow()) return postJson(url, rows());
    if (!file) throw new Problem("Pick a file to predict from.");
    const multipart = new FormData();
    multipart.set("file", file);
    return post(url, multipart);
  }

  async function ask() {
    answer.classList.add("outdated");
    const asked = [curl.textContent, file];
    // As CSV, the answer is small for any number of rows, and is itself the download.
    const response = await send(address({ ...sampling(), format: "csv" }));
    showAnswer(answer, model, await readAnswer(response, model));
    answer.classList.toggle("outdated", asked[0] !== curl.textContent || asked[1] !== file);
    answer.scrollIntoView({ block: "nearest" });
  }

  // Emptied first, so that picking the same file after mending it counts as a change.
  picker.onclick = () => (picker.value = "");
  picker.onchange = () => {
    if (!picker.files.length) return;
    [file] = picker.files;
    part(form, "file-name").textContent = file.name;
    showPicture(part(form, "picture"), file);
    showRequest();
    form.requestSubmit();
  };
  form.oninput = ({ target }) => {
    if (target.dataset.part === "find") return;
    answer.classList.add("outdated");
    showRequest();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    act(form, part(form, "submit"), ask);
  };
  showRequest();
  picker.onchange(); // A file may have been picked before this script ran.
}

/** As one word of a shell, whatever it holds. */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Unless the name is in quotes, curl reads its commas and semicolons as options. */
const filePart = (name) => `file=@"${name.replace(/["\\]/g, "\\$&")}"`;

async function showPicture(canvas, file) {
  canvas.hidden = true;
  if (!file.type.startsWith("image/")) return;
  const picture = await createImageBitmap(file).catch(() => null); // The server judges the file.
  if (!picture) return;
  canvas.width = canvas.height * Math.min(2, picture.width / picture.height);
  const context = canvas.getContext("2d");
  context.imageSmoothingEnabled = picture.height > canvas.height;
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  canvas.hidden = false;
}
