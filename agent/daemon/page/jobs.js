// What several views show of a job or a run.
import {addressOf} from './address.js';
import {isCancelling} from './cancelling.js';
import {link, make, mark, outsideLink} from './elements.js';
import {clock, timeTaken} from './format.js';

/** @typedef {import('./api.js').Job} Job */

/** @param {Job} job @returns {string} */
export function stateOf(job) {
  return job.conclusion ?? (isCancelling('job', job.id) ? 'cancelling' : job.state);
}

/** A server's run has no conclusion here, so it goes by the jobs. @param {Job[]} jobs @returns {string} */
export function stateOfAll(jobs) {
  const states = new Set(jobs.map(stateOf));
  return ['held', 'running', 'cancelling', 'queued', 'pending', 'failure', 'cancelled', 'success'].find(state => states.has(state)) ?? 'skipped';
}

/** @param {Job[]} jobs @returns {HTMLElement | string} */
export function timeTakenByAll(jobs) {
  const [starts, ends] = [jobs.flatMap(job => job.started_at ?? []), jobs.flatMap(job => job.completed_at ?? [])].map(times => times.sort());
  return timeTaken({started_at: starts[0], completed_at: jobs.every(job => job.conclusion) ? ends[ends.length - 1] : null});
}

/** @param {Job} job @returns {string} */
export function runName(job) {
  return job.workflow ? `${job.workflow} #${job.run}` : `Run ${job.run}`;
}

/** @param {string} state @returns {HTMLElement} */
export function badge(state) {
  const words = {success: 'passed', failure: 'failed', cancelling: 'cancelling…'}[state] ?? state;
  return make(`span.badge.${state}`, {role: 'status'}, words);
}

/** @param {Job} job @returns {HTMLElement} */
export function jobLink(job) {
  return make('a.job', {href: `#job=${job.id}`}, mark(stateOf(job)), make('span.name', job.name),
    make('span.faint', ['running', 'completed'].includes(job.state) && timeTaken(job) || stateOf(job)));
}

/** Where a job's run came from. @param {Job} job @param {import('./elements.js').Child[]} more @returns {HTMLElement} */
export function facts(job, ...more) {
  const {repository, branch, sha, event, actor} = job;
  const server = job.url ?? job.origin;
  return make('ul.facts', ...[repository && link(addressOf('runs', {repository}), repository),
    branch && link(addressOf('runs', {repository, branch}), branch), sha && make('code', {title: sha}, sha.slice(0, 7)),
    [event, actor && `by ${actor}`].filter(Boolean).join(' '), clock('ago', job.queued_at), ...more,
    server && outsideLink(server, `On ${server.split('/')[2] ?? server}`)].map(fact => fact && make('li', fact)));
}
