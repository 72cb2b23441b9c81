// A model's page: draw its figures, reveal its test score when asked, and predict.

import { post } from "../api.js";
import { act, offerCopy, part } from "../dom.js";
import { localMoment } from "../format.js";
import { fetchPage } from "../navigation.js";
import { showEmbeddedFigures } from "../plotly.js";
import { predict } from "./predict.js";

export function model(root) {
  const path = `/models/${root.dataset.model}`;
  const test = part(root, "test");
  part(test, "reveal")?.addEventListener("click", ({ currentTarget }) =>
    act(test, currentTarget, () => reveal(root, test, path)),
  );
  predict(part(root, "predict"), `${path}/predict`, part(root, "curl"));
  root.querySelectorAll("[data-copy]").forEach(offerCopy);
  showEmbeddedFigures(root, root);
}

/** The server lays out the score, so the page asks for itself again. */
async function reveal(root, section, path) {
  await post(`${path}/test`);
  const page = await fetchPage(path);
  if (!page) {
    location.reload();
    return;
  }
  section.replaceChildren(...part(page, "test").children);
  for (const time of section.querySelectorAll("time")) time.textContent = localMoment(time.dateTime);
  section.focus({ preventScroll: true });
  showEmbeddedFigures(root, section);
}
