// One run: what went wrong, when each job ran, and its artifacts.
import {get, newest} from './api.js';
import {cancelButton, isCancelling} from './cancelling.js';
import {fill, link, make, mark, section} from './elements.js';
import {size, timeOf} from './format.js';
import {badge, facts, jobLink, runName, stateOf, stateOfAll, timeTakenByAll} from './jobs.js';

/** @param {import('./api.js').Cause} cause @returns {HTMLElement} */
function causeBox(cause) {
  return make('li.box.failure', make('pre', cause.what.join('\n')), make('ul', ...cause.jobs.map(
    job => make('li', link(`#job=${job.job}`, job.name), job.consequences.length > 0 && make('ul', ...job.consequences.map(
      other => make('li', 'so ', link(`#job=${other.job}`, other.name), ` ${other.what}`)))))));
}

/** @param {import('./api.js').Job[]} jobs @returns {HTMLElement} */
function timeline(jobs) {
  const start = Math.min(...jobs.map(job => timeOf(job.queued_at)));
  const length = Math.max(...jobs.map(job => timeOf(job.completed_at)), start + 1) - start;
  /** @param {string} kind @param {string} from @param {?string} to */
  const span = (kind, from, to) => make(`div.span.${kind}`,
    {style: `left: ${100 * (timeOf(from) - start) / length}%; width: ${100 * (timeOf(to) - timeOf(from)) / length}%`});
  return make('ul.card.timeline', ...jobs.map(job => make('li', {'data-key': job.id}, jobLink(job),
    make('div.track', span('waiting', job.queued_at, job.started_at ?? job.completed_at),
      job.started_at && span(stateOf(job), job.started_at, job.completed_at)))));
}

export class RunView {
  title = '';
  element = make('div.page');
  #id;
  #getRun = newest();
  /** @type {?import('./api.js').Run} */
  #run = null;
  /** @type {import('./api.js').Artifact[]} */
  #artifacts = [];

  /** @param {number} id */
  constructor(id) {
    this.#id = id;
  }

  get isLive() {
    return !!this.#run?.jobs.some(job => !job.conclusion);
  }

  async refresh() {
    [this.#artifacts, this.#run] = await Promise.all([get(`runs/${this.#id}/artifacts`), this.#getRun(`runs/${this.#id}`)]);
    this.#draw();
  }

  #draw() {
    if (!this.#run) return;
    const {id, conclusion, causes, jobs} = this.#run;
    const state = conclusion ?? (this.isLive && isCancelling('run', id) ? 'cancelling' : stateOfAll(jobs));
    this.title = jobs[0] ? runName(jobs[0]) : `Run ${id}`;
    fill(this.element,
      make('div.head', make('div.bar', make('h1', mark(state), this.title), badge(state), make('span.elapsed', timeTakenByAll(jobs)),
        make('span.grow'), this.isLive && cancelButton('run', id, () => this.#draw())), jobs[0] && facts(jobs[0])),
      causes.length > 0 && section(causes.length > 1 ? `${causes.length} causes` : 'One cause', make('ul.stack', ...causes.map(causeBox))),
      section('Jobs', timeline(jobs), jobs[0]?.origin && make('p.faint', 'These are the jobs that ran here. The server has the others, and the artifacts.')),
      this.#artifacts.length > 0 && section('Artifacts', make('ul.card.artifacts', ...this.#artifacts.map(
        one => make('li.bar', link(`v1/artifacts/${one.id}`, one.name), make('span.faint', size(one.size)))))));
  }
}
