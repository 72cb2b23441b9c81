// The rows of fields and values that a study varies. With none, its preset decides.

import { part } from "../dom.js";

export function varyRows(list) {
  const rows = () => [...list.querySelectorAll(".vary-row")];
  const add = part(list, "add");

  function tidy() {
    const taken = rows().map((row) => part(row, "path").value);
    for (const row of rows()) {
      const path = part(row, "path");
      for (const option of path.options) option.disabled = !option.selected && taken.includes(option.value);
      row.querySelector(".hint").textContent = path.selectedOptions[0].dataset.about;
      row.querySelector("input").placeholder = `Such as ${part(row, "form").selectedOptions[0].dataset.example}`;
      part(row, "remove").onclick = () => {
        row.remove();
        tidy();
        add.firstElementChild.focus();
      };
    }
    part(list.parentElement, "preset").toggleAttribute("data-omitted", taken.length > 0);
    part(list.parentElement, "draws").toggleAttribute("data-omitted", taken.length === 0);
  }

  add.firstElementChild.onclick = () => {
    const row = list.querySelector("template").content.firstElementChild.cloneNode(true);
    const path = part(row, "path");
    const taken = rows().map((other) => part(other, "path").value);
    const offered = [path.value, "l2.strength", ...[...path.options].map(({ value }) => value)];
    path.value = offered.find((value) => !taken.includes(value)) ?? path.value;
    add.before(row);
    tidy();
    path.focus();
  };
  list.onchange = tidy;
  tidy();
}
