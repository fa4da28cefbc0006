// The frame of the page: the daemon's state, the list of jobs, and which of them is shown.
import {complain, get} from './api.js';
import {button, fill, link, make, mark, stateOf, timeTaken} from './elements.js';
import {JobView} from './job_view.js';
import {RunView} from './run_view.js';

/** @typedef {import('./api.js').Job} Job */

const RETRY_DELAY = 3000;
const LEAST_INTERVAL = 200;
const [header, list, main] = ['status', 'jobs', 'view'].map(id => /** @type {HTMLElement} */ (document.getElementById(id)));
let limit = 100;
/** @type {JobView | RunView | null} */
let view = null;

/** @param {import('./api.js').Status} status */
function showStatus(status) {
  document.title = `${status.name} · stoker`;
  fill(header, make('div.bar', make('h1', status.name),
    make('span', Object.assign(make('meter'), {max: status.slots, value: status.running}), ` ${status.running} of ${status.slots} slots busy`),
    make('span', `${status.queued + status.pending} waiting`),
    status.paused && make('span', mark('failure'), `Paused. ${status.paused}`),
    ...status.registrations.map(one => make('span', mark(['online', 'busy'].includes(one.state) ? 'success' : 'cancelled'),
      `${one.name} at ${one.url}: ${one.trouble ?? one.state}`)),
    make('span.grow'), make('span.faint', `stoker ${status.version} · ${status.state}`)));
}

/** @param {Job[]} jobs */
function showJobs(jobs) {
  const runs = [...new Set(jobs.map(job => job.run))].sort((a, b) => b - a);
  const entries = runs.flatMap(run => {
    const own = jobs.filter(job => job.run === run);
    const source = own[0].origin?.replace(/^\w+:\/\//, '') ?? new Date(own[0].queued_at).toLocaleString();
    return [Object.assign(link(`#run=${run}`, `Run ${run}`, make('span.faint.grow', source)), {className: 'run'}),
      ...own.map(job => link(`#job=${job.id}`, mark(stateOf(job)), Object.assign(make('span.grow', job.name), {title: job.name}),
        make('span.faint', job.conclusion ? timeTaken(job) : job.state)))];
  });
  entries.find(entry => entry.getAttribute('href') === location.hash)?.setAttribute('aria-current', 'page');
  fill(list, ...entries, jobs.length >= limit && button('Older jobs', () => {
    limit *= 2;
    refresh().catch(complain);
  }));
  if (view) return;
  if (jobs.length > 0) location.replace(`#job=${jobs[jobs.length - 1].id}`);
  else fill(main, make('p.faint', 'No job has run here yet. "stoker submit FILE" queues one.'));
}

async function refresh() {
  const [status, jobs] = await Promise.all([get('status'), get(`jobs?limit=${limit}`)]);
  showStatus(status);
  showJobs(jobs);
  await view?.refresh();
  complain(null);
}

function navigate() {
  const [, kind, id] = /^#(job|run)=(\d+)$/.exec(location.hash) ?? [];
  view?.close();
  view = kind ? new (kind === 'job' ? JobView : RunView)(main, Number(id)) : null;
}

async function watch() {
  for (let seen = -1; ;) {
    let delay = LEAST_INTERVAL;
    try {
      seen = await get(`changes?after=${seen}`);
      await refresh();
    } catch (error) {
      complain(error);
      [seen, delay] = [-1, RETRY_DELAY];
    }
    await new Promise(resume => setTimeout(resume, delay));
  }
}

addEventListener('hashchange', () => {
  navigate();
  refresh().catch(complain);
});
navigate();
watch();
