// Have the server work a model's certificate out again, and show what it found.

import { post } from "../api.js";
import { act, element, part } from "../dom.js";

export function verify(root) {
  const button = part(root, "verify");
  button.onclick = () =>
    act(root, button, async () => show(root, await post(`/models/${root.dataset.model}/verify`)));
}

function show(root, { summary, checks, not_checked: notChecked }) {
  part(root, "summary").textContent = summary;
  part(root, "checks").replaceChildren(...checks.map(checkItem));
  part(root, "not-checked").replaceChildren(...notChecked.map((textContent) => element("li", { textContent })));
  const answer = part(root, "verification");
  answer.hidden = false;
  answer.scrollIntoView({ block: "nearest" });
}

function checkItem({ name, passed, detail }) {
  const badge = element("span", { className: "badge", textContent: passed ? "passed" : "failed" });
  badge.dataset.state = passed ? "succeeded" : "failed";
  const item = element("li");
  item.append(badge, " ", element("b", { textContent: `${name}. ` }), detail);
  return item;
}
