// A line's escape sequences: colours are shown, and the rest is dropped.
import {make} from './elements.js';

// eslint-disable-next-line no-control-regex
const SEQUENCE = /\x1b(?:\[[ -?]*[@-~]?|\][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g;
const PALETTE = ['#6b7480', '#ff7a70', '#4cc777', '#e0b04a', '#6cb0ff', '#cf8ef4', '#4ec9d4', '#d9dde2',
  '#8b949f', '#ffa198', '#7ee2a0', '#f2cf72', '#9ccaff', '#e2b4fa', '#85e3ea', '#ffffff'];

/** @typedef {{color?: string, backgroundColor?: string, fontWeight?: string, fontStyle?: string, textDecoration?: string}} Style */

/** @param {string} line @returns {string} */
export function plain(line) {
  return line.includes('\x1b') ? line.replace(SEQUENCE, '') : line;
}

/** Takes what follows a 38 or 48. @param {number[]} codes @returns {string} */
function takeColour(codes) {
  if (codes.shift() === 2) return `rgb(${codes.splice(0, 3).join()})`;
  const index = codes.shift() ?? 0;
  if (index < 16) return PALETTE[index];
  const cube = [36, 6, 1].map(place => Math.floor((index - 16) / place) % 6).map(level => level && 55 + 40 * level);
  return `rgb(${index < 232 ? cube.join() : Array(3).fill(8 + 10 * (index - 232)).join()})`;
}

/** @param {Style} style @param {number[]} codes @returns {Style} */
function apply(style, codes) {
  /** @type {Record<number, Style>} */
  const switches = {1: {fontWeight: 'bold'}, 22: {fontWeight: ''}, 3: {fontStyle: 'italic'}, 23: {fontStyle: ''},
    4: {textDecoration: 'underline'}, 24: {textDecoration: ''}};
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const [family, shade] = [Math.floor(code / 10), code % 10];
    if (![3, 4, 9, 10].includes(family)) {
      style = code === 0 ? {} : {...style, ...switches[code]};
      continue;
    }
    const colour = shade === 9 ? '' : shade === 8 ? takeColour(codes) : PALETTE[shade + (family > 4 ? 8 : 0)];
    style = {...style, [family % 2 ? 'color' : 'backgroundColor']: colour};
  }
  return style;
}

/** @param {string} line @returns {HTMLElement[]} */
export function coloured(line) {
  const sequences = line.match(SEQUENCE) ?? [];
  /** @type {Style} */
  let style = {};
  return line.split(SEQUENCE).map((text, index) => {
    const before = sequences[index - 1] ?? '';
    if (before[1] === '[' && before.endsWith('m')) style = apply(style, before.slice(2, -1).split(/[;:]+/).map(Number));
    const span = make('span', text);
    Object.assign(span.style, style);
    return span;
  });
}
