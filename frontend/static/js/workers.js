// Keep the list of workers current.

import { part } from "./dom.js";
import { swap } from "./job/fresh.js";
import { fetchPage } from "./navigation.js";

const REFRESH_MS = 1000;

export function workers(root) {
  async function refresh() {
    if (!document.hidden) {
      const page = await fetchPage(location.pathname);
      part(root, "stale").hidden = page !== null;
      if (page) swap(root, page);
    }
    setTimeout(refresh, REFRESH_MS);
  }

  setTimeout(refresh, REFRESH_MS);
}
