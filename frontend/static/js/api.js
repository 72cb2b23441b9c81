// Calls to the REST API, which knows this browser by its cookie.

export const API = "/api/v1";

/** A refusal or a failure, in words for the user. `errors` are those of single fields. */
export class Problem extends Error {
  constructor(message, status = 0, errors = []) {
    super(message);
    this.status = status;
    this.errors = errors;
  }
}

export const get = (path) => call(path, {});

export const post = (path, body) => call(path, { method: "POST", body });

export const remove = (path) => call(path, { method: "DELETE" });

const AS_JSON = { "Content-Type": "application/json" };

export const postJson = (path, value) =>
  call(path, { method: "POST", headers: AS_JSON, body: JSON.stringify(value) });

let unanswered = null;

/** Submit a job. Trying again after a lost answer finds the same job, and makes no second one. */
export async function submitJob(spec) {
  const body = JSON.stringify(spec);
  if (unanswered?.body !== body) {
    unanswered = { body, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  }
  const headers = { ...AS_JSON, "Idempotency-Key": unanswered.key };
  const job = await call("/jobs", { method: "POST", headers, body });
  unanswered = null;
  return job;
}

async function call(path, options) {
  const response = await fetch(API + path, options).catch(() => {
    throw new Problem("The server does not answer. Check that it is running, and try again.");
  });
  if (response.ok && response.headers.get("Content-Type")?.startsWith("text/csv")) return response;
  if (response.status === 204) return null;
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  const detail = response.status === 401 ? "You are signed out. Reload to sign in." : answer?.detail;
  const fallback = `The server's answer (${response.status}) cannot be used. Try again.`;
  throw new Problem(detail ?? fallback, response.status, answer?.errors);
}
