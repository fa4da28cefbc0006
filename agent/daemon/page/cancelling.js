// Cancelling a job or a run, and remembering that until the daemon shows it.
import {complain, get, pause, send} from './api.js';
import {button} from './elements.js';

/** @typedef {import('./api.js').Job} Job */

const RUN_INTERVAL = 300;
/** The jobs that this page means to end. @type {Set<number>} */
const doomed = new Set();

/** @param {Job} job @returns {boolean} */
export function isCancelling(job) {
  return doomed.has(job.id);
}

/** A held job is left to whoever is debugging it. @param {Job} job @returns {boolean} */
function canCancel(job) {
  return !job.conclusion && job.state !== 'held';
}

/** @param {Job} job */
async function cancel(job) {
  doomed.add(job.id);
  await send(`jobs/${job.id}/cancel`, {method: 'POST'}).catch(error => {
    doomed.delete(job.id);
    throw error;
  });
}

/** Under max-parallel, a row of a matrix appears only when another has ended. So it goes on until all have.
 * @param {Job[]} jobs */
async function cancelRun(jobs) {
  const kinds = new Set(jobs.map(job => job.job));
  const asked = new Set();
  for (let left = jobs; left.length > 0;) {
    const fresh = left.filter(job => !asked.has(job.id));
    // Those that wait come first, or they would take the slots that the others leave.
    const waiting = fresh.filter(job => job.state !== 'running').reverse();
    for (const job of waiting.length > 0 ? waiting : fresh) {
      asked.add(job.id);
      await cancel(job);
    }
    if (fresh.length === 0) await pause(RUN_INTERVAL);
    left = (await get(`runs/${jobs[0].run}`)).jobs.filter((/** @type {Job} */ job) => canCancel(job) && kinds.has(job.job));
  }
}

/** @param {'job' | 'run'} what @param {Job[]} jobs @param {() => void} redraw @returns {HTMLElement | false} */
export function cancelButton(what, jobs, redraw) {
  const live = jobs.filter(canCancel);
  const isUnderWay = live.every(isCancelling);
  const act = () => {
    if (isUnderWay) return;
    for (const job of live) doomed.add(job.id);
    redraw();
    (what === 'run' ? cancelRun(live) : cancel(live[0])).catch(error => {
      for (const job of live) doomed.delete(job.id);
      redraw();
      complain(error);
    });
  };
  const label = what === 'run' ? 'Cancel the run' : 'Cancel';
  return live.length > 0 && button(isUnderWay ? 'Cancelling…' : label, act, {class: 'danger', 'aria-disabled': isUnderWay});
}
