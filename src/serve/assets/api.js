// Requests to the service.

/**
 * A refusal is thrown, in the service's own words.
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const response = await fetch(path, options);
  if (!response.ok) throw new Error(refusal(await response.text(), response.statusText));
  return response;
}

/**
 * A proxy's refusal is not JSON.
 * @param {string} body
 * @param {string} fallback
 * @returns {string}
 */
export function refusal(body, fallback) {
  try {
    return JSON.parse(body).error ?? fallback;
  } catch {
    return fallback;
  }
}

/** @param {Response} response */
export const warningsOf = (response) => decodeURIComponent(response.headers.get("poplake-warnings") ?? "");

/** Requests of which only the newest matters. */
export class Latest {
  #controller = new AbortController();

  /** Cancels the request before, and gives the signal for the next. */
  next() {
    this.#controller.abort();
    this.#controller = new AbortController();
    return this.#controller.signal;
  }
}
