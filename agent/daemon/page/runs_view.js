// The first view: what each slot is doing, and the runs.
import {addressOf, encode} from './address.js';
import {newest} from './api.js';
import {fill, link, make, mark, section} from './elements.js';
import {Filters} from './filters.js';
import {count, timeTaken} from './format.js';
import {facts, jobLink, runName, stateOf, stateOfAll, timeTakenByAll} from './jobs.js';

/** @typedef {import('./api.js').Job} Job */

const JOBS_ON_A_PAGE = 100;
const JOBS_OF_A_RUN = 12;
const MOST_IDLE_SLOTS = 8;

/** @param {import('./api.js').Slot} slot @returns {HTMLElement} */
function slotCard({slot, job, step}) {
  if (!job) return make('li.card.slot.idle', {'data-key': slot}, make('span.faint', `Slot ${slot}`), make('span.faint', 'Idle'));
  return make(`li.card.slot.${stateOf(job)}`, {'data-key': slot},
    make('div.bar.faint', make('span.grow', `Slot ${slot}`), timeTaken(job)),
    link(`#job=${job.id}`, {class: 'job'}, mark(stateOf(job)), make('span.name', job.name)),
    make('span.faint', [runName(job), job.state === 'held' ? 'held for debugging' : step?.name].filter(Boolean).join(' · ')));
}

/** @param {Job[]} jobs @returns {HTMLElement} */
function runEntry(jobs) {
  const [first] = jobs;
  const urgency = (/** @type {Job} */ job) => ['running', 'held', 'failure'].indexOf(stateOf(job));
  const shown = new Set([...jobs].sort((a, b) => urgency(b) - urgency(a)).slice(0, JOBS_OF_A_RUN));
  const cause = jobs.find(job => job.conclusion === 'failure' && job.digest)?.digest?.failure_lines[0];
  return make('li.run', {'data-key': first.run},
    make('div.bar', make('h3', mark(stateOfAll(jobs)), link(`#run=${first.run}`, runName(first))), facts(first), make('span.grow'),
      make('span.faint', timeTakenByAll(jobs))),
    make('div.chips', ...jobs.filter(job => shown.has(job)).map(jobLink),
      jobs.length > shown.size && link(`#run=${first.run}`, `${count(jobs.length - shown.size)} more`)),
    cause && make('pre.faint', cause.replace('##[error]', '')));
}

export class RunsView {
  title = 'Runs';
  /** Nothing announces a slot's next step. */
  isLive = false;
  #slots = make('div');
  #filters = new Filters('runs');
  #list = make('div');
  element = make('div.page', this.#slots, make('section', make('h1', 'Runs'), this.#filters.element, this.#list));
  #before = '';
  #getJobs = newest();
  #getSlots = newest();

  /** @param {import('./address.js').Fields} fields */
  show(fields) {
    if (this.#before !== (fields.before ?? '')) this.element.scrollIntoView();
    this.#before = fields.before ?? '';
    this.#filters.show(fields);
  }

  async refresh() {
    const query = encode({...this.#filters.chosen, before: this.#before, limit: JOBS_ON_A_PAGE});
    const [jobs] = await Promise.all([this.#getJobs(`jobs?${query}`), this.#filters.refresh(), this.glance()]);
    this.#drawList(jobs);
  }

  async glance() {
    /** @type {import('./api.js').Slot[]} */
    const slots = await this.#getSlots('slots');
    const idle = slots.filter(slot => !slot.job).length;
    this.isLive = idle < slots.length;
    fill(this.#slots, section('Slots', make('ul.slots', ...slots.filter(slot => slot.job || idle <= MOST_IDLE_SLOTS).map(slotCard),
      idle > MOST_IDLE_SLOTS && make('li.card.slot.idle', make('span.faint', count(idle, 'idle slot'))))));
  }

  /** @param {Job[]} jobs */
  #drawList(jobs) {
    /** @type {Map<number, Job[]>} */
    const runs = new Map();
    for (const job of jobs) {
      if (!runs.get(job.run)?.push(job)) runs.set(job.run, [job]);
    }
    const {chosen, isEmpty} = this.#filters;
    const nothing = isEmpty && !this.#before ? 'No job has run here yet. “stoker submit FILE” queues one.' : 'No job matches.';
    fill(this.#list,
      jobs.length === 0 ? make('p.card.blank', nothing) : make('ul.card.runs', ...[...runs].sort(([a], [b]) => b - a).map(([, own]) => runEntry(own))),
      make('p.bar', this.#before && link(addressOf('runs', chosen), '← Newest'), make('span.grow'), jobs.length >= JOBS_ON_A_PAGE &&
        link(addressOf('runs', {...chosen, before: jobs[jobs.length - JOBS_ON_A_PAGE].id}), {'data-key': 'older'}, 'Older →')));
  }
}
