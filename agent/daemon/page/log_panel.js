// A job's log with its tools: search, following, links to lines, and a word on whether it is whole.
import {button, fill, link, make} from './elements.js';
import {count} from './format.js';
import {Log} from './log.js';
import {LogFeed} from './log_feed.js';
import {LogView} from './log_view.js';

/**
 * @typedef {import('./api.js').Job} Job
 * @typedef {import('./log.js').Line} Line
 */

const UPDATE_INTERVAL = 80;
// An update takes longer as the log grows, and must leave time for reading it.
const REST_FACTOR = 3;
// A group that is over sooner than this was never worth watching.
const GROUP_DELAY = 300;
const LINES_BEFORE_A_PART = 1000;

export class LogPanel {
  log = new Log();
  #id;
  #onChange;
  #view;
  #feed;
  #search = /** @type {HTMLInputElement} */ (make('input', {type: 'search', placeholder: 'Search the log', 'aria-label': 'Search the log'}));
  #tally = make('span.tally', {role: 'status'});
  #tools = make('div.tools');
  #notice = make('p.notice', {role: 'status'});
  element;
  /** @type {?Job} */
  #job = null;
  /** No line shows until these have come, since they say what is folded. @type {?import('./api.js').Step[]} */
  #steps = null;
  /** @type {Line[]} */
  #matches = [];
  #searched = 0;
  #match = -1;
  /** The line that the address names, until it has arrived. */
  #awaited = 0;
  /** @type {?Line} */
  #lastGroup = null;
  #timer = 0;
  #updateTime = 0;
  /** Whether the user has chosen what to look at. */
  isInUse = false;

  /** @param {number} id @param {() => void} onChange */
  constructor(id, onChange) {
    this.#id = id;
    this.#onChange = onChange;
    this.#view = new LogView(this.log, line => this.addressOf(line), () => this.#showTools());
    this.#feed = this.#startFeed();
    this.#search.oninput = () => this.#startSearch();
    this.#search.onkeydown = event => {
      if (event.key === 'Enter') this.#goToMatch(this.#match + (event.shiftKey ? -1 : 1));
    };
    this.element = make('div.console', make('div.toolbar', this.#search, this.#tally, this.#tools), this.#view.element, this.#notice);
    this.#view.element.onclick = event => this.#extendChoice(event);
  }

  close() {
    this.#feed.close();
    this.#view.close();
    clearTimeout(this.#timer);
  }

  distrust() {
    this.#feed.distrust();
  }

  /** @param {number | string} line @returns {string} */
  addressOf(line) {
    return `#job=${this.#id}&line=${line}`;
  }

  /** @param {Job} job */
  setJob(job) {
    if (!this.#job && !job.conclusion && !this.isInUse) this.#view.isFollowing = true;
    this.#job = job;
    this.#update();
  }

  /** @param {import('./api.js').Step[]} steps */
  setSteps(steps) {
    this.#steps = steps;
    this.#update();
  }

  /** @param {number} first @param {number} last */
  choose(first, last) {
    this.isInUse = true;
    this.#view.isFollowing = false;
    this.#view.chosen = [first, last];
    this.#awaited = first;
    this.element.scrollIntoView({block: 'nearest'});
    this.#update();
  }

  /** Goes to a line, unless the user is reading elsewhere. @param {Line} line */
  suggest(line) {
    if (this.isInUse) return;
    this.#view.chosen = [line.number, line.number];
    if (this.#view.isFollowing || this.#view.element.scrollTop === 0) this.#view.goTo(line);
    else this.#view.update();
  }

  #startFeed() {
    return new LogFeed(this.#id, this.log, () => {
      this.#timer ||= setTimeout(() => {
        this.#timer = 0;
        const start = performance.now();
        this.#update();
        this.#updateTime = performance.now() - start;
        this.#onChange();
      }, Math.max(UPDATE_INTERVAL, REST_FACTOR * this.#updateTime));
    });
  }

  #update() {
    if (this.#steps) {
      this.log.setSteps(this.#steps);
      this.#watchGroup();
      this.#view.update();
      if (this.#awaited) this.#goToAwaited();
      this.#searchOn();
    }
    this.#showTools();
    fill(this.#notice, ...this.#noticeParts());
    this.#notice.classList.toggle('broken', this.log.state === 'broken');
  }

  #watchGroup() {
    const {group} = this.log;
    if (!group || group === this.#lastGroup || this.#job?.state !== 'running') return;
    this.#lastGroup = group;
    setTimeout(() => {
      if (this.log.group !== group || this.#job?.state !== 'running') return;
      group.isOpen = true;
      this.#view.update();
    }, GROUP_DELAY);
  }

  #goToAwaited() {
    const number = this.#awaited;
    if (number < this.log.first || this.log.isFull && number > this.log.last) {
      const first = Math.max(number - LINES_BEFORE_A_PART, 1);
      this.#feed.close();
      this.log = this.#view.log = new Log(first > this.log.first ? Math.max(first, this.log.last + 1) : first);
      this.#feed = this.#startFeed();
      [this.#matches, this.#searched, this.#match] = [[], 0, -1];
      return;
    }
    const line = number <= this.log.last && this.log.lines.find(line => line.number >= number);
    if (!line) return;
    this.#awaited = 0;
    this.#view.goTo(line);
  }

  /** @param {MouseEvent} event */
  #extendChoice(event) {
    const number = Number(/** @type {Element} */ (event.target).closest('.number')?.textContent);
    const [from] = this.#view.chosen;
    if (!event.shiftKey || !number || !from) return;
    event.preventDefault();
    this.#view.chosen = [Math.min(from, number), Math.max(from, number)];
    history.replaceState(null, '', this.addressOf(this.#view.chosen.join('-')));
    this.#view.update();
  }

  #startSearch() {
    const wanted = this.#search.value;
    this.#view.pattern = wanted ? new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi') : null;
    [this.#matches, this.#searched, this.#match] = [[], 0, -1];
    this.#view.chosen = [0, 0];
    this.isInUse = true;
    this.#awaited = 0;
    this.#update();
  }

  #searchOn() {
    const {pattern} = this.#view;
    const {lines} = this.log;
    for (; pattern && this.#searched < lines.length; this.#searched += 1) {
      if (lines[this.#searched].plain.search(pattern) >= 0) this.#matches.push(lines[this.#searched]);
    }
    if (this.#match < 0 && !this.#awaited) this.#goToMatch(0);
  }

  /** @param {number} match */
  #goToMatch(match) {
    if (this.#matches.length === 0) return;
    this.#match = (match + this.#matches.length) % this.#matches.length;
    const line = this.#matches[this.#match];
    this.#view.chosen = [line.number, line.number];
    this.#view.goTo(line);
  }

  get #isPart() {
    return this.log.isFull || this.log.first > 1;
  }

  get #span() {
    return `lines ${count(this.log.first)} to ${count(this.log.last)}`;
  }

  #showTools() {
    const view = this.#view;
    const found = this.#matches.length;
    const scope = this.#isPart ? ` in ${this.#span}` : this.log.state === 'ended' ? '' : ' so far';
    fill(this.#tally, view.pattern && (found ? `${count(this.#match + 1)} of ${count(found)}` : 'Not found') + scope);
    /** @param {string} label @param {'isFollowing' | 'wraps' | 'showsTimes'} option */
    const toggle = (label, option) => button(label, () => {
      view[option] = !view[option];
      this.#update();
    }, {'aria-pressed': view[option], 'data-key': option});
    /** @param {string} sign @param {string} label @param {number} step */
    const arrow = (sign, label, step) => button(sign, () => this.#goToMatch(this.#match + step), {'aria-label': label, title: label, 'data-key': sign});
    fill(this.#tools, found > 1 && arrow('↑', 'Previous match', -1), found > 1 && arrow('↓', 'Next match', 1), make('span.grow'),
      this.#job && !this.#job.conclusion && toggle('Follow', 'isFollowing'), toggle('Wrap', 'wraps'), toggle('Times', 'showsTimes'),
      link(`v1/jobs/${this.#id}/log`, 'Plain log'));
  }

  /** @returns {import('./elements.js').Child[]} */
  #noticeParts() {
    const {state, lines, first, last, isFull} = this.log;
    if (state === 'broken') return ['The connection is lost, so this may not be the whole log. It goes on when the daemon answers.'];
    if (state === 'ended' && this.#awaited > last) return [`The log has no line ${count(this.#awaited)}. It ends at ${count(last)}.`];
    if (this.#isPart && lines.length > 0) {
      return [`This is only part of the log: ${this.#span}. `, first > 1 && link(this.addressOf(1), 'Show its start'), ' ',
        isFull && link(this.addressOf(last + 1), 'Show the next part')];
    }
    if (state === 'ended') return [lines.length === 0 && 'This job has no log, because it did not run.'];
    if (this.#job && !this.#job.started_at && !this.#job.conclusion) return ['The job has not begun. Its log will appear here.'];
    return [(this.#job?.conclusion || lines.length === 0) && 'Loading the log…'];
  }
}
