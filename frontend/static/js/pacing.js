// Turn any number of requests into as much work as leaves the page responsive.

const SHORTEST_REST_MS = 60;

export function oncePerFrame(work) {
  let requested = false;
  return () => {
    if (requested) return;
    requested = true;
    requestAnimationFrame(() => {
      requested = false;
      work();
    });
  };
}

/** Run slow work at once, and after each run rest twice as long as it took. */
export function paced(work, shortestRestMs = SHORTEST_REST_MS) {
  let busy = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    try {
      while (wanted) {
        wanted = false;
        const began = performance.now();
        await work();
        const rest = Math.max(shortestRestMs, 2 * (performance.now() - began));
        await new Promise((resume) => setTimeout(resume, rest));
      }
    } finally {
      busy = false;
    }
  };
}
