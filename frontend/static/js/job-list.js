// Keep the rows of unfinished jobs current.

import { fetchPage } from "./navigation.js";

const REFRESH_MS = 2000;
const UNFINISHED = 'tr:has([data-state="queued"], [data-state="running"])';

export function jobList(root) {
  async function refresh() {
    const page = document.hidden ? null : await fetchPage(location.href);
    for (const row of root.querySelectorAll(UNFINISHED)) {
      // Only these cells are swapped: the link may have the focus.
      const fresh = page?.querySelectorAll(`[data-job="${row.dataset.job}"] [data-live]`) ?? [];
      const stale = row.querySelectorAll("[data-live]");
      fresh.forEach((cell, index) => stale[index].replaceWith(cell));
    }
    schedule();
  }

  function schedule() {
    if (root.querySelector(UNFINISHED)) setTimeout(refresh, REFRESH_MS);
  }

  schedule();
}
