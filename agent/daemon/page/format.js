// Times, sizes and counts, as a person reads them.
import {make} from './elements.js';

/** @param {number} milliseconds @returns {string} */
export function duration(milliseconds) {
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 1) return `${Math.max(Math.round(milliseconds), 0)} ms`;
  if (seconds < 10) return `${Math.floor(milliseconds / 100) / 10} s`;
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {?string} timestamp @returns {number} Now, if there is none. */
export function timeOf(timestamp) {
  return timestamp ? Date.parse(timestamp) : Date.now();
}

/** @type {Record<string, (milliseconds: number) => string>} */
const CLOCKS = {
  elapsed: milliseconds => milliseconds < 1000 ? '0 s' : duration(milliseconds - milliseconds % 1000),
  ago: milliseconds => {
    const minutes = Math.floor(milliseconds / 60_000);
    if (minutes < 60) return minutes < 1 ? 'just now' : `${minutes} min ago`;
    return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} days ago`;
  },
};

/** A text that tick() keeps up to date. @param {'elapsed' | 'ago'} kind @param {string} since @returns {HTMLElement} */
export function clock(kind, since) {
  const start = new Date(since);
  return make('time', {datetime: start.toISOString(), title: start.toLocaleString(), 'data-clock': kind},
    CLOCKS[kind](Date.now() - start.getTime()));
}

export function tick() {
  for (const time of document.querySelectorAll('time')) {
    const text = CLOCKS[time.dataset.clock ?? ''](Date.now() - Date.parse(time.dateTime));
    if (time.firstChild && time.textContent !== text) time.firstChild.nodeValue = text;
  }
}

/** @param {{started_at: ?string, completed_at: ?string}} work @returns {HTMLElement | string} */
export function timeTaken(work) {
  if (!work.started_at) return '';
  return work.completed_at ? duration(timeOf(work.completed_at) - timeOf(work.started_at)) : clock('elapsed', work.started_at);
}

/** @param {number} bytes @returns {string} */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 3);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}

/** @param {number} number @param {string} [noun] @returns {string} */
export function count(number, noun) {
  return number.toLocaleString('en') + (noun ? ` ${noun}${number === 1 ? '' : 's'}` : '');
}
