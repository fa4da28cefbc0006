// What a step's heading and a line of the log look like.
import {runsOf} from './colours.js';
import {make, mark} from './elements.js';
import {duration, size, timeTaken} from './format.js';
import {groupOf} from './log.js';

/**
 * @typedef {import('./log.js').Line} Line
 * @typedef {import('./log.js').Section} Section
 */

export const LONGEST_ROW = 10_000;
/** @type {Record<string, string>} */
const LABELS = {error: 'Error: ', warning: 'Warning: ', notice: 'Notice: '};

/** In characters. @param {Line} line @returns {number} */
export function widthOf(line) {
  return Math.min(line.plain.length, LONGEST_ROW) + (line.kind === 'output' ? 0 : LABELS[line.kind]?.length ?? 0) +
    (line.kind === 'group' || groupOf(line) ? 2 : 0);
}

/** @param {Section} section @returns {HTMLElement} */
export function heading({step, isOpen}) {
  return make('button.step', {type: 'button', 'aria-expanded': isOpen, title: step.name},
    mark(step.conclusion ?? 'running'), make('span.grow', step.name),
    step.peak_memory > 0 && make('span.faint.cost', `CPU ${duration(step.cpu_ms)} · ${size(step.peak_memory)}`),
    make('span.faint.taken', step.conclusion === 'skipped' ? 'skipped' : timeTaken(step)));
}

/** Of a line that is too long, the part with the first match shows.
 * @param {Line} line @param {?RegExp} pattern @returns {(HTMLElement | string)[]} */
function textOf(line, pattern) {
  const firstMatch = pattern ? line.plain.search(pattern) : -1;
  const from = firstMatch > LONGEST_ROW - 1000 ? firstMatch - 1000 : 0;
  const shown = line.plain.slice(from, from + LONGEST_ROW);
  const edges = pattern ? [...shown.matchAll(pattern)].flatMap(({index = 0, 0: text}) => [index, index + text.length]) : [];
  /** @type {(HTMLElement | string)[]} */
  const parts = from ? ['…'] : [];
  let [end, at, edge] = [-from, 0, 0];
  for (const {text, css} of runsOf(line.text)) {
    end = Math.min(end + text.length, shown.length);
    while (at < end) {
      while (edges[edge] <= at) edge += 1;
      const piece = shown.slice(at, Math.min(end, edges[edge] ?? end));
      parts.push(edge % 2 ? make('mark', piece) : css ? make('span', {style: css}, piece) : piece);
      at += piece.length;
    }
  }
  return from + LONGEST_ROW < line.plain.length ? [...parts, '…'] : parts;
}

/** @param {Line} line @param {string} address @param {?RegExp} pattern @param {boolean} hasTime @returns {(HTMLElement | false)[]} */
export function lineParts(line, address, pattern, hasTime) {
  const time = new Date(`${line.stored.slice(0, 23)}Z`);
  return [make('a.number', {href: address, tabindex: -1, draggable: false}, `${line.number}`),
    hasTime && make('span.time', isNaN(time.getTime()) ? '' : time.toLocaleTimeString('en-GB')),
    line.kind === 'group' ?
      make('button.text', {type: 'button', 'aria-expanded': line.isOpen, 'aria-label': line.plain.trim() ? null : 'Group'}, ...textOf(line, pattern)) :
      make(`span.text.${groupOf(line) ? 'grouped' : ''}`, LABELS[line.kind], ...textOf(line, pattern))];
}
