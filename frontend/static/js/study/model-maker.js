// Tick settings or single runs, and make a model of them.

import { postJson } from "../api.js";
import { act, part, setText } from "../dom.js";
import { counted } from "../format.js";

const runsOf = (box) => box.dataset.runs.split(" ").filter(Boolean);

/** Gives the function that puts the ticks back into a table that was swapped. */
export function modelMaker(root) {
  const ticked = new Set();
  const bar = part(root, "model-maker");
  const button = bar.querySelector("button");

  function show() {
    for (const box of root.querySelectorAll("[data-runs]")) {
      const runs = runsOf(box);
      const count = runs.filter((id) => ticked.has(id)).length;
      box.checked = count > 0 && count === runs.length;
      box.indeterminate = count > 0 && count < runs.length;
    }
    button.disabled = !ticked.size;
    const invitation = "Tick settings or single runs to average them into a model of your own.";
    setText(part(bar, "ticked"), ticked.size ? `${counted(ticked.size, "run")} ticked` : invitation);
  }

  root.addEventListener("change", ({ target }) => {
    if (!target.matches("[data-runs]")) return;
    for (const id of runsOf(target)) ticked[target.checked ? "add" : "delete"](id);
    show();
  });
  button.onclick = () =>
    act(bar, button, async () => {
      const model = await postJson("/models", { run_ids: [...ticked] });
      location.assign(`/models/${model.id}`);
    });
  show();
  return show;
}
