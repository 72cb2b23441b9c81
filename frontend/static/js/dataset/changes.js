// The ways to make a new dataset of an old one: the whole form, the columns' kinds, or one click.

import { get, postJson } from "../api.js";
import { act, part } from "../dom.js";
import { openDataset, optionsForm } from "./options.js";

const revised = (root, changes) => postJson(`/datasets/${root.dataset.dataset}/revise`, changes);

export function revise(form) {
  const details = form.closest("details");
  const options = optionsForm(form);
  const fill = async () => {
    const dataset = await get(`/datasets/${form.dataset.dataset}`);
    await options.offer(dataset.upload_id, dataset);
  };
  details.ontoggle = () => details.open && part(form, "submit").hidden && act(form, form, fill);
  document.querySelector(`[href="#${details.id}"]`).onclick = () => void (details.open = true);
  details.ontoggle(); // Opened before this script ran.
}

export function kinds(form) {
  const selects = [...form.querySelectorAll("[data-column]")];
  const changed = () => selects.filter((select) => !select.selectedOptions[0].defaultSelected);

  function mark(chosen) {
    for (const select of selects) select.classList.toggle("changed", chosen.includes(select));
    part(form, "submit").hidden = !chosen.length;
  }

  form.onchange = () => mark(changed());
  form.onreset = () => mark([]);
  form.onsubmit = (event) => {
    event.preventDefault();
    const chosen = Object.fromEntries(changed().map(({ dataset, value }) => [dataset.column, value]));
    act(form, form.querySelector(".primary"), async () => {
      openDataset(await revised(form, { kinds: chosen }), form.dataset.dataset);
    });
  };
  mark(changed());
}

/** On a job's page, the click leads on to the same job for the new dataset. */
export function remedies(root) {
  const { dataset, like } = root.dataset;
  for (const button of root.querySelectorAll("[data-changes]")) {
    button.onclick = () =>
      act(root, button, async () => {
        const made = await revised(root, JSON.parse(button.dataset.changes));
        if (like) location.assign(`/jobs/new?like=${like}&dataset=${made.id}`);
        else openDataset(made, dataset);
      });
  }
}
