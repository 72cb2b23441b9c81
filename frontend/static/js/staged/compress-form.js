// The form on a model's page that starts a compress job.

import { submitJob } from "../api.js";
import { act } from "../dom.js";
import { openJob } from "../navigation.js";

export function compressForm(form) {
  form.onchange = () => {
    for (const fields of form.querySelectorAll("[data-goal]")) {
      fields.hidden = fields.disabled = fields.dataset.goal !== form.elements.goal.value;
    }
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    act(form, event.submitter, async () => openJob((await submitJob(readSpec(form))).id));
  };
}

/** A field that is empty, or belongs to another goal, is left out. */
function readSpec(form) {
  const { loss, size, unit, effort, seed, device } = Object.fromEntries(new FormData(form));
  const scaled = (text, scale = Number) => (text ? scale(Number(text)) : undefined);
  return {
    kind: "compress",
    model_id: form.dataset.model,
    allowed_loss: scaled(loss, (percent) => percent / 100),
    max_bytes: scaled(size, (units) => Math.round(units * unit)),
    effort: scaled(effort),
    seed: scaled(seed),
    device,
  };
}
