// What is said about a job beside its log: why it failed, its annotations and its summaries.
import {plain} from './colours.js';
import {button, link, make, section} from './elements.js';
import {stateOf} from './jobs.js';
import {markdown} from './markdown.js';

/**
 * @typedef {import('./api.js').Step} Step
 * @typedef {import('./log_panel.js').LogPanel} LogPanel
 * @typedef {import('./log.js').Line} Line
 */

/** A step that passed may have printed the same, and may even have the same name.
 * @param {import('./api.js').Diagnosis} digest @param {import('./log.js').Log} log @returns {Map<string, Line | undefined>} */
export function findQuotations(digest, log) {
  const named = [...log.sections.values()].map(({step}) => step).filter(step => step.name === digest.step);
  const culprit = named.find(step => step.conclusion === 'failure') ?? named[named.length - 1];
  const isWanted = (/** @type {Step} */ step) => culprit ? step === culprit : step.conclusion !== 'success';
  return new Map([...digest.failure_lines, ...digest.failure_context].map(text => [text, log.findQuoted(text, isWanted)]));
}

/** @param {import('./api.js').Job} job @param {import('./api.js').Run} run @param {LogPanel} panel
 * @param {?Map<string, Line | undefined>} places @returns {HTMLElement | false} */
export function explanation(job, run, panel, places) {
  if (job.state === 'held') {
    return make('section.box.held', make('h2', 'This job is held for debugging'),
      make('p', 'On the runner\'s machine, ', make('code', `stoker shell ${job.id}`), ' opens a shell in it, and ',
        make('code', `stoker continue ${job.id}`), ' lets it go on.'));
  }
  if (!job.reason) return false;
  const digest = job.conclusion === 'failure' && job.digest;
  const sources = run.causes.flatMap(cause => cause.jobs).filter(source => source.consequences.some(other => other.job === job.id));
  const quote = (/** @type {string} */ kind) => (/** @type {string} */ text) => {
    const line = places?.get(text);
    return make(`div.quote.${kind}`, make('pre', text.replace('##[error]', '')), line && link(panel.addressOf(line.number), `Line ${line.number}`));
  };
  return make(`section.box.${stateOf(job)}`, {tabindex: 0},
    make('h2', digest ? `Why it failed, in the step “${digest.step}”` : job.reason),
    ...digest ? [...digest.failure_lines.map(quote('cause')), digest.explanation && make('p', digest.explanation),
      ...digest.failure_context.map(quote('faint'))] : [],
    ...sources.map(source => make('p', 'That follows from ', link(`#job=${source.job}`, source.name), '.')));
}

/** @param {import('./api.js').Annotation[]} annotations @param {LogPanel} panel @returns {HTMLElement | false} */
export function annotationList(annotations, panel) {
  return annotations.length > 0 && section('Annotations', make('ul.stack', ...annotations.map(({step, severity, message, title, file, line}) => {
    const own = panel.log.sections.get(step);
    const show = () => {
      const found = panel.log.findQuoted(message.trim().split('\n')[0], other => other.number === step) ??
        panel.log.lines.find(other => other.section === own);
      if (!found) return;
      location.hash = panel.addressOf(found.number);
      panel.choose(found.number, found.number);
    };
    return make(`li.box.${severity}`,
      make('div.bar', make(`span.badge.${severity}`, severity), title && make('strong', plain(title)),
        file && make('code', line ? `${file}:${line}` : file), make('span.faint.grow', own?.step.name), button('Show in the log', show)),
      make('pre', plain(message)));
  })));
}

/** Each step's summary is rendered once, when it appears. */
export class Summaries {
  element = make('section', {hidden: ''}, make('h2', 'Summary'));
  /** @type {Map<number, {text: string, box: HTMLElement}>} */
  #shown = new Map();
  /** @type {Promise<void>} */
  #queue = Promise.resolve();

  /** @param {Step[]} steps */
  show(steps) {
    for (const {number, name, summary: text} of steps) {
      const known = this.#shown.get(number);
      if (!text || known?.text === text) continue;
      const box = known?.box ?? this.element.appendChild(make('div.card.summary'));
      this.#shown.set(number, {text, box});
      this.element.hidden = false;
      this.#queue = this.#queue.then(async () => box.replaceChildren(make('p.faint', `From the step “${name}”`), await markdown(text)));
    }
  }
}
