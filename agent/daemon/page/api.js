// The daemon's replies, as docs/daemon.md describes them.

/**
 * @typedef {{step: string, failure_lines: string[], failure_context: string[], explanation: string}} Diagnosis
 * @typedef {{id: number, run: number, name: string, state: string, conclusion: ?string, reason: ?string,
 *   digest: ?Diagnosis, origin: ?string, queued_at: string, started_at: ?string, completed_at: ?string}} Job
 * @typedef {{number: number, name: string, conclusion: ?string, started_at: string, completed_at: string,
 *   cpu_ms: number, peak_memory: number, log_offsets: number[], summary: string}} Step
 * @typedef {{job: number, name: string, what: string}} Consequence
 * @typedef {{what: string[], jobs: {job: number, name: string, consequences: Consequence[]}[]}} Cause
 * @typedef {{id: number, conclusion: ?string, causes: Cause[], jobs: Job[]}} Run
 * @typedef {{id: number, name: string, size: number}} Artifact
 * @typedef {{name: string, url: string, state: string, trouble: ?string}} Registration
 * @typedef {{name: string, version: string, state: string, paused: ?string, slots: number, running: number, queued: number,
 *   pending: number, registrations: Registration[]}} Status
 */

/** @param {string} route @param {RequestInit} [options] @returns {Promise<Response>} */
export async function send(route, options) {
  const reply = await fetch(`v1/${route}`, options);
  if (reply.ok) return reply;
  if (reply.status === 401) throw new Error('The daemon has been restarted. "stoker status" prints its new address.');
  throw new Error((await reply.json()).error);
}

/** @param {string} route @param {AbortSignal} [signal] @returns {Promise<any>} */
export async function get(route, signal) {
  return (await send(route, {signal})).json();
}

/** A browser has six connections for all its tabs, so a hidden one must hold none.
 * @template T @param {(signal: AbortSignal) => Promise<T>} work It is begun again when the tab is back. @returns {Promise<T>} */
export async function whileVisible(work) {
  for (;;) {
    while (document.hidden) await new Promise(resume => document.addEventListener('visibilitychange', resume, {once: true}));
    const hiding = new AbortController();
    const abort = () => hiding.abort();
    document.addEventListener('visibilitychange', abort);
    try {
      return await work(hiding.signal);
    } catch (error) {
      if (!hiding.signal.aborted) throw error;
    } finally {
      document.removeEventListener('visibilitychange', abort);
    }
  }
}

/** @param {unknown} error Nothing, once all is well again. */
export function complain(error) {
  if (error instanceof DOMException && error.name === 'AbortError') return;
  const banner = /** @type {HTMLElement} */ (document.getElementById('trouble'));
  banner.hidden = !error;
  banner.textContent = error instanceof TypeError ? 'The daemon does not answer.' : error instanceof Error ? error.message : '';
}
