// One job: how it stands, why it failed, its log, and what it has left for its readers.
import {complain, newest} from './api.js';
import {cancelButton} from './cancelling.js';
import {button, fill, link, make, mark} from './elements.js';
import {count, duration, timeOf, timeTaken} from './format.js';
import {annotationList, explanation, findQuotations, Summaries} from './job_notes.js';
import {badge, facts, jobLink, runName, stateOf} from './jobs.js';
import {LogPanel} from './log_panel.js';

const STEPS_INTERVAL = 300;

export class JobView {
  title = '';
  #id;
  #panel;
  #siblings = make('nav.siblings', {'aria-label': 'Jobs of this run'});
  #head = make('div.head');
  #annotations = make('div');
  #summaries = new Summaries();
  element;
  #getJob = newest();
  #getRun = newest();
  #getSteps = newest();
  /** @type {?{job: import('./api.js').Job, run: import('./api.js').Run}} */
  #known = null;
  /** @type {import('./api.js').Annotation[]} */
  #annotated = [];
  /** Where the diagnosis's lines are, once the log is whole. @type {?ReturnType<typeof findQuotations>} */
  #places = null;
  #timer = 0;

  /** @param {number} id */
  constructor(id) {
    this.#id = id;
    this.#panel = new LogPanel(id, () => this.#lookSoon());
    this.element = make('div.job-view', this.#siblings,
      make('div.job-main', make('div.screen', this.#head, this.#panel.element), this.#annotations, this.#summaries.element));
  }

  /** @param {import('./address.js').Fields} fields */
  show(fields) {
    const [, first, last = first] = /^([1-9]\d*)(?:-(\d+))?$/.exec(fields.line ?? '') ?? [];
    if (first) this.#panel.choose(Number(first), Number(last));
  }

  close() {
    this.#panel.close();
    clearTimeout(this.#timer);
  }

  distrust() {
    this.#panel.distrust();
  }

  async refresh() {
    const job = await this.#getJob(`jobs/${this.#id}`);
    const [run] = await Promise.all([this.#getRun(`runs/${job.run}`), this.#fetchSteps()]);
    const isFirst = !this.#known;
    this.#known = {job, run};
    this.#panel.setJob(job);
    this.#draw();
    if (isFirst) this.#siblings.querySelector('[aria-current]')?.scrollIntoView({block: 'nearest'});
  }

  async #fetchSteps() {
    const {steps, annotations} = await this.#getSteps(`jobs/${this.#id}/steps`);
    this.#annotated = annotations;
    this.#panel.setSteps(steps);
    this.#summaries.show(steps);
  }

  // Nothing announces a step but its lines.
  #lookSoon() {
    this.#draw();
    if (this.#known?.job.conclusion || this.#panel.log.state === 'broken') return;
    this.#timer ||= setTimeout(() => {
      this.#timer = 0;
      this.#fetchSteps().then(() => this.#draw(), complain);
    }, STEPS_INTERVAL);
  }

  /** @param {import('./api.js').Job} job */
  #findCause({digest, conclusion}) {
    const {log} = this.#panel;
    if (log.state !== 'ended') this.#places = null;
    if (this.#places || !digest || conclusion !== 'failure' || log.state !== 'ended') return;
    this.#places = findQuotations(digest, log);
    return this.#places.get(digest.failure_lines[0]);
  }

  #draw() {
    if (!this.#known) return;
    const {job, run} = this.#known;
    const cause = this.#findCause(job);
    this.title = `${job.name} · ${runName(job)}`;
    fill(this.#siblings, link(`#run=${job.run}`, {class: 'run'}, runName(job)), ...run.jobs.map(other => {
      const entry = jobLink(other);
      if (other.id === job.id) entry.setAttribute('aria-current', 'page');
      return entry;
    }));
    /** @param {string} label @param {HTMLElement} target */
    const jump = (label, target) => button(label, () => {
      target.tabIndex = -1;
      target.focus({preventScroll: true});
      target.scrollIntoView();
    }, {'data-key': target.tagName});
    const waited = !job.origin && job.started_at ? timeOf(job.started_at) - timeOf(job.queued_at) : 0;
    fill(this.#head,
      make('div.bar', make('h1', mark(stateOf(job)), job.name), badge(stateOf(job)), make('span.elapsed', timeTaken(job)), make('span.grow'),
        this.#annotated.length > 0 && jump(`${count(this.#annotated.length, 'annotation')} ↓`, this.#annotations),
        !this.#summaries.element.hidden && jump('Summary ↓', this.#summaries.element),
        !job.conclusion && cancelButton('job', job.id, () => this.#draw())),
      facts(job, link(`#run=${job.run}`, runName(job)), `job ${job.id}`, !!job.slot && `slot ${job.slot}`,
        waited >= 1000 && `waited ${duration(waited)}`, job.passed_after_retry && 'passed after a retry'),
      explanation(job, run, this.#panel, this.#places));
    fill(this.#annotations, annotationList(this.#annotated, this.#panel));
    if (cause) this.#panel.suggest(cause);
  }
}
