// The form of a new job: submit it, and show each error beside its field.

import { Problem, submitJob } from "../api.js";
import { act, clearInvalid, markInvalid, part, showProblem } from "../dom.js";
import { openJob } from "../navigation.js";
import { warmUpPlotly } from "../plotly.js";
import { controlOf, readSpec } from "./spec.js";
import { varyRows } from "./vary.js";

export function newJob(form) {
  form.onchange = ({ target }) => {
    if (target.matches("select")) showChosen(target);
    if (target.name === "kind") switchKind(form, target);
    offerWhatSuits(form);
  };
  form.oninput = ({ target }) => {
    if (target.hasAttribute("aria-invalid")) clearInvalid(target.closest("[data-widget]"));
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    act(form, form.querySelector("button:not([type])"), () => submit(form));
  };
  form.querySelectorAll('[data-widget="vary"]').forEach(varyRows);
  unfold(form);
  form.querySelectorAll("select").forEach(showChosen);
  offerWhatSuits(form);
  warmUpPlotly();
}

function switchKind(form, { value: kind, dataset }) {
  form.dataset.key = kind;
  unfold(form);
  for (const each of form.querySelectorAll("[data-kinds]")) {
    each.toggleAttribute("data-omitted", !each.dataset.kinds.split(" ").includes(kind));
  }
  // A study keeps them folded away, unless a ticked regularizer would join all of its settings.
  const shared = part(form, "run-settings");
  shared.open = kind === "train" || shared.querySelector(".toggle > .check :checked") !== null;
  part(form, "start").textContent = dataset.action;
  clearInvalid(form);
  showProblem(form, "");
}

/** Controls that repeat the labels of others stay out of the page until their kind is chosen. */
function unfold(form) {
  const folded = form.querySelector(`template[data-kind="${form.dataset.key}"]`);
  folded?.replaceWith(folded.content);
}

function showChosen(select) {
  const field = select.closest("[data-widget]");
  for (const member of field.querySelectorAll("[data-member]")) {
    if (member.parentElement.closest("[data-widget]") === field) {
      member.hidden = member.dataset.member !== select.value;
    }
  }
}

/** A choice that was already made stays, and the server says what is wrong with it. */
function offerWhatSuits(form) {
  const unsuited = form.querySelector("[data-unsuited]:checked")?.dataset.unsuited.split(" ");
  if (!unsuited) return;
  for (const option of form.querySelectorAll(".one-of > .field option")) {
    option.disabled = unsuited.includes(option.value) && !option.selected;
  }
  for (const toggle of form.querySelectorAll(".toggle")) {
    const checkbox = controlOf(toggle);
    checkbox.disabled = unsuited.includes(toggle.dataset.key) && !checkbox.checked;
  }
}

async function submit(form) {
  clearInvalid(form);
  const { spec, fields } = readSpec(form);
  const job = await submitJob(spec).catch((problem) => {
    throw placeErrors(problem, fields);
  });
  history.replaceState(null, "", `?like=${job.id}`); // So Back finds these settings.
  await openJob(job.id);
}

/** Put errors beside their fields, and give back what is left to say. */
function placeErrors(problem, fields) {
  const unplaced = [];
  let first = null;
  for (const { field: path, message } of problem.errors) {
    const field = nearestField(fields, path);
    if (!field) {
      unplaced.push(path ? `${path}: ${message}` : message);
      continue;
    }
    markInvalid(field, field.matches(".field, .vary-row") ? typedInto(field) : null, message);
    for (const details of field.closest("form").querySelectorAll("details")) {
      if (details.contains(field) || field.contains(details)) details.open = true;
    }
    first ??= field;
  }
  if (!first) return problem;
  typedInto(first)?.focus({ preventScroll: true });
  first.scrollIntoView({ block: "center" });
  return new Problem(["Nothing was submitted: correct the marked settings.", ...unplaced].join(" "));
}

const typedInto = (field) => (field.matches(".vary-row") ? field.querySelector("input") : controlOf(field));

function nearestField(fields, path) {
  for (const steps = path ? path.split(".") : []; steps.length; steps.pop()) {
    if (fields.has(steps.join("."))) return fields.get(steps.join("."));
  }
  return null;
}
