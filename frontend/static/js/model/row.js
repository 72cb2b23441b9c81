// The fields of one row: find a column among many, blank them all, and read them.

import { part } from "../dom.js";

/** Gives the function that reads the row. The fields are in the order of `columns`. */
export function typedRow(root, columns) {
  const controls = [...root.querySelectorAll("[data-kind]")];
  const examples = controls.map((control) => control.value);

  function fill(values) {
    controls.forEach((control, index) => (control.value = values[index] ?? ""));
    root.dispatchEvent(new Event("input", { bubbles: true }));
  }

  part(root, "clear").onclick = () => fill([]);
  part(root, "restore").onclick = () => fill(examples);
  part(root, "find")?.addEventListener("input", ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    controls.forEach((control, index) => {
      control.closest(".field").hidden = !columns[index].toLowerCase().includes(wanted);
    });
  });
  return () => Object.fromEntries(columns.map((column, index) => [column, cell(controls[index])]));
}

/** A plain number is sent as one, since as text it would be read with the table's decimal mark. */
function cell({ value, dataset }) {
  if (!value.trim()) return null;
  const isNumber = /^[-+\d.e\s]+$/i.test(value) && Number.isFinite(Number(value));
  return dataset.kind === "number" && isNumber ? Number(value) : value;
}
