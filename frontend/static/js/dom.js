// Small helpers for pages. Text only ever enters a page as textContent, never as markup.

import { Problem } from "./api.js";

export const part = (root, name) => root.querySelector(`[data-part="${name}"]`);

export const embeddedData = (root) => JSON.parse(root.querySelector("main script").textContent);

export function element(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

/** Leave equal text alone, so that a selection survives and screen readers stay quiet. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function showProblem(root, message) {
  root.querySelector("[data-problem]").textContent = message;
}

/** Do a button's work, one press at a time, and show in the view why it failed. */
export async function act(root, button, work) {
  if (root.querySelector('[aria-busy="true"]')) return;
  button.setAttribute("aria-busy", "true");
  showProblem(root, "");
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    showProblem(root, error.message);
  } finally {
    button.removeAttribute("aria-busy");
  }
}

/** Put an error under a field. */
export function markInvalid(field, control, message) {
  const id = `field-error-${document.querySelectorAll(".field-error").length}`;
  field.append(element("p", { id, className: "field-error full", textContent: message }));
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-errormessage", id);
}

export function clearInvalid(root) {
  for (const error of root.querySelectorAll(".field-error")) error.remove();
  for (const control of root.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
}

/** Let a button copy the element before it. */
export function offerCopy(button) {
  const lines = button.previousElementSibling;
  button.hidden = !navigator.clipboard; // Browsers withhold it from plain HTTP on another host.
  button.onclick = () => {
    getSelection().selectAllChildren(lines); // It shows what was copied.
    navigator.clipboard.writeText(lines.textContent).catch(() => (button.hidden = true));
  };
}
