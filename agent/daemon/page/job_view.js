// One job: how it stands, why it failed, its summaries and its log.
import {complain, get, send, whileVisible} from './api.js';
import {plain} from './colours.js';
import {button, fill, link, make, mark, stateOf, timeTaken} from './elements.js';
import {Log} from './log.js';
import {LogView} from './log_view.js';

/**
 * @typedef {import('./api.js').Job} Job
 * @typedef {import('./api.js').Run} Run
 */

const STEPS_INTERVAL = 250;

/** @param {Job} job @param {Run} run @returns {HTMLElement | false} */
function explanation(job, run) {
  if (!job.reason) return false;
  const diagnosis = job.conclusion === 'failure' && job.digest;
  const sources = run.causes.flatMap(cause => cause.jobs).filter(source => source.consequences.some(other => other.job === job.id));
  const quote = (/** @type {string[]} */ lines) => lines.map(line => line.replace('##[error]', '')).join('\n');
  return make(`section.box.${stateOf(job)}`,
    make('h2', diagnosis ? `Why it failed, in the step “${diagnosis.step}”` : job.reason),
    diagnosis && make('pre', quote(diagnosis.failure_lines)),
    diagnosis && make('div', diagnosis.explanation),
    diagnosis && make('pre.faint', quote(diagnosis.failure_context)),
    ...sources.map(source => make('div', 'That follows from ', link(`#job=${source.job}`, source.name), '.')));
}

export class JobView {
  #id;
  #leaving = new AbortController();
  #log = new Log();
  #logView = new LogView(this.#log);
  #title = make('div.bar');
  #notes = make('div.notes');
  #search = Object.assign(document.createElement('input'), {type: 'search', placeholder: 'Search the log', ariaLabel: 'Search the log'});
  #count = make('span.faint.grow');
  #place = 0;
  #areStepsDue = false;

  /** @param {HTMLElement} parent @param {number} id */
  constructor(parent, id) {
    this.#id = id;
    this.#search.oninput = () => this.#find(0);
    this.#search.onkeydown = event => {
      if (event.key === 'Enter') this.#find(this.#place + (event.shiftKey ? -1 : 1));
    };
    const tools = make('div.bar', this.#search, this.#count, link(`v1/jobs/${id}/log`, 'Plain log'));
    parent.replaceChildren(this.#title, this.#notes, tools, this.#logView.element);
    this.#follow().catch(complain);
  }

  close() {
    this.#leaving.abort();
  }

  /** @returns {Promise<Job>} */
  async refresh() {
    /** @type {Job} */
    const job = await get(`jobs/${this.#id}`);
    const [run] = await Promise.all([get(`runs/${job.run}`), this.#fetchSteps()]);
    const cancel = () => send(`jobs/${job.id}/cancel`, {method: 'POST'}).catch(complain);
    fill(this.#title, make('h1', mark(stateOf(job)), ` ${job.name}`),
      make('span.faint', [`job ${job.id}`, stateOf(job), job.conclusion && timeTaken(job), job.origin].filter(Boolean).join(' · ')),
      link(`#run=${job.run}`, `Run ${job.run}`), !job.conclusion && button('Cancel', cancel));
    fill(this.#notes, explanation(job, run), ...this.#log.steps.filter(step => step.summary).map(
      step => make('section.box', make('h2', `Summary of “${step.name}”`), make('pre', step.summary))));
    return job;
  }

  async #fetchSteps() {
    this.#log.steps = (await get(`jobs/${this.#id}/steps`)).steps;
    this.#logView.update();
  }

  /** @param {AbortSignal} hiding */
  async #readLog(hiding) {
    const stop = new AbortController();
    for (const signal of [hiding, this.#leaving.signal]) signal.addEventListener('abort', () => stop.abort());
    this.#leaving.signal.throwIfAborted();
    const reply = await send(`jobs/${this.#id}/log?follow=true`, {signal: stop.signal});
    const reader = /** @type {ReadableStream<Uint8Array>} */ (reply.body).getReader();
    let known = this.#log.size;
    for (let piece = await reader.read(); !piece.done && !this.#log.isCut; piece = await reader.read()) {
      this.#log.add(piece.value.subarray(known));
      known = Math.max(known - piece.value.length, 0);
      this.#logView.update();
      this.#fetchStepsSoon();
    }
    await reader.cancel();
  }

  async #follow() {
    await whileVisible(hiding => this.#readLog(hiding));
    if (this.#log.isCut) this.#count.textContent = 'This is only the start of the log. The plain one is whole.';
    const {digest: diagnosis} = await this.refresh();
    const cause = diagnosis && this.#log.lines.find(line => plain(line.text).trimEnd() === diagnosis.failure_lines[0]?.replace('##[error]', ''));
    if (cause && !this.#search.value) this.#logView.pointAt(cause);
  }

  #fetchStepsSoon() {
    if (this.#areStepsDue) return;
    this.#areStepsDue = true;
    setTimeout(() => {
      this.#areStepsDue = false;
      this.#fetchSteps().catch(complain);
    }, STEPS_INTERVAL);
  }

  /** @param {number} place */
  #find(place) {
    const found = this.#log.find(this.#search.value);
    this.#place = found.length && (place + found.length) % found.length;
    this.#count.textContent = found.length ? `${this.#place + 1} of ${found.length}` : this.#search.value && 'Not found';
    this.#logView.pointAt(found[this.#place] ?? null);
  }
}
