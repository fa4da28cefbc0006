// One run: what went wrong, when each job ran, and its artifacts.
import {get} from './api.js';
import {fill, link, make, mark, size, stateOf, timeOf, timeTaken} from './elements.js';

/** @param {import('./api.js').Cause} cause @returns {HTMLElement} */
function causeBox(cause) {
  return make('section.box.failure', make('pre', cause.what.join('\n')), make('ul', ...cause.jobs.map(
    job => make('li', link(`#job=${job.job}`, job.name), make('ul', ...job.consequences.map(
      other => make('li', 'so ', link(`#job=${other.job}`, other.name), ` ${other.what}`)))))));
}

/** @param {import('./api.js').Job[]} jobs @returns {HTMLElement} */
function timeline(jobs) {
  const start = Math.min(...jobs.map(job => timeOf(job.queued_at)));
  const length = Math.max(...jobs.map(job => timeOf(job.completed_at)), start + 1) - start;
  return make('div.timeline', ...jobs.flatMap(job => {
    const span = make(`div.span.${stateOf(job)}`);
    span.style.marginLeft = `${100 * (timeOf(job.started_at) - start) / length}%`;
    span.style.width = `${100 * (timeOf(job.completed_at) - timeOf(job.started_at)) / length}%`;
    return [make('div.grow', mark(stateOf(job)), ' ', link(`#job=${job.id}`, job.name)),
      make('div', job.started_at ? span : null), make('span.faint', timeTaken(job) || stateOf(job))];
  }));
}

export class RunView {
  #id;
  #element = make('div.notes');

  /** @param {HTMLElement} parent @param {number} id */
  constructor(parent, id) {
    this.#id = id;
    this.#element.style.maxHeight = 'none';
    parent.replaceChildren(this.#element);
  }

  close() {
    this.#element.remove();
  }

  async refresh() {
    /** @type {[import('./api.js').Run, import('./api.js').Artifact[]]} */
    const [run, artifacts] = await Promise.all([get(`runs/${this.#id}`), get(`runs/${this.#id}/artifacts`)]);
    fill(this.#element,
      make('div.bar', make('h1', `Run ${run.id}`), make('span.faint', run.conclusion ?? run.jobs[0]?.origin ?? '')),
      run.causes.length > 0 && make('h2', run.causes.length > 1 ? `${run.causes.length} causes` : 'One cause'),
      ...run.causes.map(causeBox), make('h2', 'Timeline'), timeline(run.jobs),
      artifacts.length > 0 && make('h2', 'Artifacts'),
      ...artifacts.map(one => make('div.bar', link(`v1/artifacts/${one.id}`, one.name), make('span.faint', size(one.size)))));
  }
}
