// The tokens page: make one and show its secret once, or revoke one.

import { post, postJson } from "./api.js";
import { act, offerCopy, part } from "./dom.js";
import { localMoment } from "./format.js";
import { fetchPage } from "./navigation.js";

export function tokens(root) {
  const [form, made, list] = [root.querySelector("form"), part(root, "made"), part(root, "list")];
  offerCopy(made.querySelector("[data-copy]"));

  /** In place, as a reload would lose the secret on show. */
  async function refresh() {
    const page = await fetchPage(location.pathname);
    if (!page) return;
    list.replaceChildren(...part(page, "list").children);
    for (const time of list.querySelectorAll("time")) time.textContent = localMoment(time.dateTime);
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    const { name, access } = Object.fromEntries(new FormData(form));
    act(root, event.submitter, async () => {
      const token = await postJson("/tokens", { name, read_only: access === "Read-only" });
      part(made, "name").textContent = token.name;
      part(made, "secret").textContent = token.secret;
      made.hidden = false;
      made.focus();
      form.reset();
      await refresh();
    });
  };

  list.onclick = ({ target }) => {
    const button = target.closest("[data-revoke]");
    if (!button) return;
    const isOwn = "own" in button.dataset;
    const effect = isOwn ? "You signed in with it, so you are signed out." : "Whoever uses it is signed out.";
    if (!confirm(`Revoke “${button.dataset.name}” for good? ${effect}`)) return;
    act(root, button, async () => {
      await post(`/tokens/${button.dataset.revoke}/revoke`);
      if (isOwn) location.assign("/sign-in");
      else await refresh();
    });
  };
}
