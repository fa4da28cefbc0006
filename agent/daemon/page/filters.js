// The choice of jobs, for the list of runs and for the statistics. It lives in the address.
import {addressOf, encode} from './address.js';
import {get} from './api.js';
import {fill, link, make} from './elements.js';

/** @typedef {import('./address.js').Fields} Fields */

/** @type {Record<string, string>} */
const LABELS = {repository: 'Repository', workflow: 'Workflow', branch: 'Branch', conclusion: 'Result', since: 'Since'};
const CONCLUSIONS = [['success', 'Passed'], ['failure', 'Failed'], ['cancelled', 'Cancelled'], ['skipped', 'Skipped']];
const TIMES = [['1h', 'An hour ago'], ['24h', 'A day ago'], ['7d', 'A week ago'], ['30d', '30 days ago']];

/** @param {Fields} fields @returns {Fields} Those that are filters. */
export function filtersIn(fields) {
  return Object.fromEntries(Object.entries(fields).filter(([name, value]) => Object.hasOwn(LABELS, name) && value));
}

export class Filters {
  element = make('div.filters', {role: 'group', 'aria-label': 'Filters'});
  /** @type {Fields} */
  chosen = {};
  #view;
  /** Each filter's values, with their words. @type {Record<string, string[][]>} */
  #choices = {conclusion: CONCLUSIONS, since: TIMES};

  /** @param {'runs' | 'stats'} view */
  constructor(view) {
    this.#view = view;
    this.element.onchange = event => {
      const {name, value} = /** @type {HTMLSelectElement} */ (event.target);
      location.hash = addressOf(view, {...this.chosen, [name]: value});
    };
  }

  get isEmpty() {
    return Object.keys(this.chosen).length === 0;
  }

  /** @param {Fields} fields */
  show(fields) {
    this.chosen = filtersIn(fields);
    this.#draw();
  }

  async refresh() {
    const {repository, workflow} = this.chosen;
    /** @type {Record<string, {name: string}[]>} */
    const known = await get(`filters?${encode({repository, workflow})}`);
    for (const [name, list] of Object.entries({repository: known.repositories, workflow: known.workflows, branch: known.branches}))
      this.#choices[name] = list.map(one => one.name).sort().map(value => [value, value]);
    this.#draw();
  }

  #draw() {
    fill(this.element, ...Object.entries(LABELS).map(([name, label]) => {
      const chosen = this.chosen[name] ?? '';
      const choices = new Map([[chosen, chosen], ['', 'Any']]);
      for (const [value, words] of this.#choices[name] ?? []) {
        choices.delete(value);
        choices.set(value, words);
      }
      return make('label', make('span.faint', label),
        make('select', {name}, ...[...choices].map(([value, words]) => make('option', {value, 'data-key': value}, words))));
    }), !this.isEmpty && link(addressOf(this.#view, {}), 'Clear'));
    for (const select of this.element.querySelectorAll('select')) {
      const chosen = this.chosen[select.name] ?? '';
      if (select.value !== chosen) select.value = chosen;
    }
  }
}
