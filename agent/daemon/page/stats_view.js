// What `stoker stats` says, with plots.
import {encode} from './address.js';
import {newest} from './api.js';
import {fill, link, make, section, table} from './elements.js';
import {Filters} from './filters.js';
import {clock, count, duration} from './format.js';
import {bars, chart} from './plots.js';

/**
 * @typedef {?{median: number, p90: number}} Spread
 * @typedef {{count: number, success: number, failure: number, cancelled: number, failure_rate: ?number,
 *   waited_ms: Spread, taken_ms: Spread}} Tally
 * @typedef {{job: number, conclusion: string, taken_ms: ?number}} Point
 * @typedef {{repository: string, workflow: string, name: string}} Named
 * @typedef {{is_cut: boolean, total: Tally, period_seconds: number, periods: {start: string, tally: Tally}[],
 *   jobs: (Named & {tally: Tally, recent: Point[]})[],
 *   steps: (Named & {job: string, count: number, taken_ms: Spread, trend: ?number, recent: Point[]})[],
 *   causes: {what: string, step: string, count: number, runs: number, last_at: string, jobs: number[]}[],
 *   flaky: (Named & {count: number, commits: {sha: string, failed: number, passed: number}[]})[]}} Stats
 */

const LEAST_INTERVAL = 5000; // They cost the daemon more than any other reply.
const POINTS_SHOWN = 30;
const NOTABLE_TREND = 0.1;

/** @param {?number} share @returns {string} */
function percent(share) {
  return share === null ? '–' : `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
}

/** @param {Spread} spread @returns {HTMLElement | string} */
function typical(spread) {
  return spread ? make('span.figure', duration(spread.median), make('small.faint', `p90 ${duration(spread.p90)}`)) : '–';
}

/** @param {string} name @param {number | undefined} latest @param {string[]} context @returns {HTMLElement} */
function subject(name, latest, ...context) {
  return make('span', latest ? link(`#job=${latest}`, name) : name, make('small.faint', context.filter(Boolean).join(' · ')));
}

/** @param {Point[]} points @returns {HTMLElement} */
function history(points) {
  const shown = points.slice(-POINTS_SHOWN);
  return bars(`The last ${shown.length}, of which ${shown.filter(point => point.conclusion === 'failure').length} failed`, shown.map(
    ({job, conclusion, taken_ms: taken}) =>
      ({title: `Job ${job}: ${conclusion}, ${duration(taken ?? 0)}`, parts: [[conclusion, taken || 1]], address: `#job=${job}`})));
}

/** @param {?number} change @returns {HTMLElement | string} */
function trend(change) {
  if (change === null) return '–';
  if (Math.abs(change) < NOTABLE_TREND) return 'steady';
  return make(`span.badge.${change > 0 ? 'failure' : 'success'}`, `${percent(Math.abs(change))} ${change > 0 ? 'slower' : 'faster'}`);
}

/** @param {Stats} stats @returns {HTMLElement} */
function charts({periods, period_seconds: seconds}) {
  /** @type {Intl.DateTimeFormatOptions} */
  const style = {month: 'short', day: 'numeric', ...seconds < 86_400 && {hour: '2-digit', minute: '2-digit'}};
  const when = (/** @type {string} */ start) => new Date(start).toLocaleString(undefined, style);
  const ends = [...new Set([periods[0], periods[periods.length - 1]])].map(period => when(period.start));
  /** @param {string} title @param {'taken_ms' | 'waited_ms'} field */
  const times = (title, field) => chart({title, ends, format: duration, legend: {median: 'median', p90: 'p90'},
    columns: periods.map(({start, tally}) => {
      const {median, p90} = tally[field] ?? {median: 0, p90: 0};
      return {title: `${when(start)}: median ${duration(median)}, p90 ${duration(p90)}`, parts: [['median', median], ['p90', p90 - median]]};
    })});
  return make('div.charts',
    chart({title: 'Jobs', ends, format: count, legend: {failure: 'failed', success: 'passed', cancelled: 'cancelled'},
      columns: periods.map(({start, tally: {success, failure, cancelled}}) => ({
        title: `${when(start)}: ${failure} failed, ${success} passed, ${cancelled} cancelled`,
        parts: [['failure', failure], ['success', success], ['cancelled', cancelled]]}))}),
    times('Time taken', 'taken_ms'), times('Time waited', 'waited_ms'));
}

/** @param {string} title @param {string} otherwise @param {string[]} headings @param {import('./elements.js').Child[][]} rows */
function listing(title, otherwise, headings, rows) {
  return section(title, rows.length > 0 ? make('div.card.listing', table(title, headings, rows)) : make('p.faint', otherwise));
}

/** @param {Stats} stats @returns {import('./elements.js').Child[]} */
function report(stats) {
  const {total, jobs, steps, causes, flaky} = stats;
  if (total.count === 0) return [make('p.card.blank', 'No job that matches has ended yet.')];
  const tiles = {[stats.is_cut ? 'The latest jobs' : 'Jobs']: count(total.count), 'Failure rate': percent(total.failure_rate),
    'Median time taken': typical(total.taken_ms), 'Median time waited': typical(total.waited_ms)};
  return [make('dl.tiles', ...Object.entries(tiles).map(([name, value]) => make('div.card', make('dt.faint', name), make('dd', value)))),
    stats.periods.length > 0 && charts(stats),
    listing('Each job', '', ['Job', 'Count', 'Failure rate', 'Waited', 'Taken', 'The latest'], jobs.map(({name, repository, workflow, tally, recent}) =>
      [subject(name, recent.at(-1)?.job, repository, workflow), count(tally.count), percent(tally.failure_rate), typical(tally.waited_ms),
        typical(tally.taken_ms), history(recent)])),
    listing('Causes that recur', 'No cause has struck two runs.', ['Cause', 'Jobs', 'Runs', 'Last seen'], causes.map(cause =>
      [make('div', make('pre', cause.what), make('small.faint', cause.step)), count(cause.count), count(cause.runs),
        link(`#job=${Math.max(...cause.jobs)}`, clock('ago', cause.last_at))])),
    listing('Flaky jobs', 'No job has both failed and passed on one commit.', ['Job', 'Commits', 'Failed and passed on'], flaky.map(job =>
      [subject(job.name, undefined, job.repository, job.workflow), count(job.count), make('ul.commits', ...job.commits.map(({sha, failed, passed}) =>
        make('li.bar', make('code', sha.slice(0, 7)), link(`#job=${failed}`, `failed in job ${failed}`), link(`#job=${passed}`, `passed in job ${passed}`))))])),
    listing('The slowest steps', 'No step has been timed.', ['Step', 'Count', 'Taken', 'Trend', 'The latest'], steps.map(step =>
      [subject(step.name, step.recent.at(-1)?.job, step.repository, step.workflow, step.job), count(step.count), typical(step.taken_ms),
        trend(step.trend), history(step.recent)]))];
}

export class StatsView {
  title = 'Statistics';
  /** Whether a change has yet to be shown. */
  isLive = false;
  #filters = new Filters('stats');
  #report = make('div.report');
  element = make('div.page', make('section', make('h1', 'Statistics'), this.#filters.element, this.#report));
  #getStats = newest();
  #due = 0;

  /** @param {import('./address.js').Fields} fields */
  show(fields) {
    this.#filters.show(fields);
    this.#due = 0;
  }

  async refresh() {
    this.isLive = Date.now() < this.#due;
    if (this.isLive) return;
    const [stats] = await Promise.all([this.#getStats(`stats?${encode(this.#filters.chosen)}`), this.#filters.refresh()]);
    this.#due = Date.now() + LEAST_INTERVAL;
    fill(this.#report, ...report(stats));
  }
}
