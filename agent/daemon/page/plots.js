// Bar charts, as plain elements, so that they fit any width and their text keeps its size.
import {make} from './elements.js';

/** @typedef {{title: string, parts: [string, number][], address?: string}} Column Its parts go upwards, each a class and an amount. */

/** @param {Column[]} columns @returns {number} */
function tallest(columns) {
  return Math.max(...columns.map(({parts}) => parts.reduce((sum, [, amount]) => sum + amount, 0)), 0);
}

/** @param {string} label @param {Column[]} columns @param {number} top @returns {HTMLElement} */
export function bars(label, columns, top = tallest(columns)) {
  return make('div.bars', {role: 'img', 'aria-label': label}, ...columns.map(({title, parts, address}) =>
    make(`div.${address ? 'leads' : ''}`, {title, onclick: address && (() => location.assign(address))},
      ...parts.map(([kind, amount]) => amount > 0 && make(`div.${kind}`, {style: `height: ${100 * amount / top}%`})))));
}

/** @param {{title: string, legend: Record<string, string>, columns: Column[], format: (amount: number) => string, ends: string[]}} plot
 * @returns {HTMLElement} */
export function chart({title, legend, columns, format, ends}) {
  const half = Math.max(tallest(columns) / 2, 1);
  const unit = 10 ** Math.floor(Math.log10(half));
  const top = 2 * unit * Math.ceil(half / unit);
  return make('figure.card.chart',
    make('figcaption.bar', make('strong.grow', title), ...Object.entries(legend).map(([kind, words]) => make(`span.key.${kind}`, words))),
    make('div.scale', ...[top, top / 2, 0].map(amount => make('span', format(amount)))),
    bars(`${title}. ${columns.filter(column => column.parts.some(([, amount]) => amount)).map(column => column.title).join('. ')}`, columns, top),
    make('div.ends', ...ends.map(end => make('span', end))));
}
