// Pages are ordinary page loads, but for one step: from submitting a job to watching it.
// That one swaps the content in place, so plotly.js is already running when the first point comes.

let mount = null;
let mountedPath = location.pathname;

export function onEachPage(mountViews) {
  mount = mountViews;
  mount(document.querySelector("main"));
  addEventListener("popstate", () => {
    if (location.pathname !== mountedPath) location.reload();
  });
}

/** The document at an address, or null if the server does not give it. */
export async function fetchPage(url) {
  try {
    const response = await fetch(url, { redirect: "error" });
    return response.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
  } catch {
    return null;
  }
}

const RETRY_MS = 2000;

/** This job's or run's page as the server would give it now, however many tries that takes. */
export async function fetchJobPage() {
  for (;;) {
    const page = await fetchPage(location.pathname);
    if (page) return page;
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}

export async function openJob(id) {
  const url = `/jobs/${id}`;
  const page = await fetchPage(url);
  if (!page) {
    location.assign(url);
    return;
  }
  history.pushState(null, "", url);
  mountedPath = location.pathname;
  document.title = page.title;
  document.body.replaceWith(page.body);
  scrollTo(0, 0);
  const main = document.querySelector("main");
  main.focus({ preventScroll: true });
  mount(main);
}
