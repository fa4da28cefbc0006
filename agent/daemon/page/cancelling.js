// Cancelling a job or a run, and remembering that until the daemon shows it.
import {complain, send} from './api.js';
import {button} from './elements.js';

/** Those that this page has asked to end, such as "jobs/3". @type {Set<string>} */
const doomed = new Set();

/** @param {'job' | 'run'} what @param {number} id @returns {boolean} */
export function isCancelling(what, id) {
  return doomed.has(`${what}s/${id}`);
}

/** @param {'job' | 'run'} what @param {number} id @param {() => void} redraw @returns {HTMLElement} */
export function cancelButton(what, id, redraw) {
  const route = `${what}s/${id}`;
  const act = () => {
    if (doomed.has(route)) return;
    doomed.add(route);
    redraw();
    send(`${route}/cancel`, {method: 'POST'}).catch(error => {
      doomed.delete(route);
      redraw();
      complain(error);
    });
  };
  const label = what === 'run' ? 'Cancel the run' : 'Cancel';
  return button(doomed.has(route) ? 'Cancelling…' : label, act, {class: 'danger', 'aria-disabled': doomed.has(route)});
}
