// Ask before deleting a job, a model or a dataset.

import { remove } from "./api.js";
import { element, part } from "./dom.js";

export function deleting(root) {
  const refusal = part(root, "refusal");
  const confirm = part(root, "confirm");

  part(root, "ask").onclick = () => {
    refusal.replaceChildren();
    root.querySelector("dialog").showModal();
  };
  confirm.onclick = async () => {
    confirm.setAttribute("aria-busy", "true");
    const problem = await remove(root.dataset.path).catch((error) => error);
    if (!problem || problem.status === 404) {
      location.replace(root.dataset.afterwards); // Back must not lead to what is gone.
      return;
    }
    confirm.removeAttribute("aria-busy");
    refusal.replaceChildren(...withLinks(problem.message));
  };
}

/** The ids of jobs and models lead to their pages. Each follows the word for what it is. */
function withLinks(message) {
  let noun = null;
  return message.split(/\b/).map((word) => {
    noun = word.match(/^(job|model)s?$/i)?.[1].toLowerCase() ?? noun;
    const isId = noun && /^[0-9a-f]{16,}$/.test(word);
    return isId ? element("a", { href: `/${noun}s/${word}`, textContent: word }) : word;
  });
}
