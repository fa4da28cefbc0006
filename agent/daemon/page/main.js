// The frame of the page: the daemon's state, which view is shown, and keeping both up to date.
import {addressOf, here} from './address.js';
import {complain, get, pause, Refusal, whileVisible} from './api.js';
import {fill, link, make, mark} from './elements.js';
import {filtersIn} from './filters.js';
import {tick} from './format.js';
import {JobView} from './job_view.js';
import {RunView} from './run_view.js';
import {RunsView} from './runs_view.js';
import {StatsView} from './stats_view.js';

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {string} title
 * @property {(fields: import('./address.js').Fields) => void} [show] Takes the rest of the address.
 * @property {() => Promise<void>} [refresh] For whenever a job has changed its state.
 * @property {boolean} [isLive] Whether it changes in between too. Then it gets a glance(), or else a refresh(), now and then.
 * @property {() => Promise<void>} [glance]
 * @property {() => void} [distrust] Hears that the connection was lost.
 * @property {() => void} [close]
 */

const RETRY_DELAY = 1000;
const LEAST_INTERVAL = 200;
const TICK_INTERVAL = 1000;
const GLANCE_INTERVAL = 2000;
const [header, pauses, main] = ['status', 'paused', 'view'].map(id => /** @type {HTMLElement} */ (document.getElementById(id)));
/** @type {?import('./api.js').Status} */
let status = null;
/** @type {View} */
let view = {element: main, title: ''};
let viewName = '';

function showFrame() {
  document.title = [view.title, status?.name, 'stoker'].filter(Boolean).join(' · ');
  /** @param {'runs' | 'stats'} name @param {string} label */
  const tab = (name, label) =>
    link(addressOf(name, filtersIn(here().fields)), {'data-key': name, 'aria-current': viewName === name ? 'page' : null}, label);
  const waiting = status ? status.queued + status.pending : 0;
  fill(header, link('#runs', {class: 'brand'}, status?.name ?? 'stoker'),
    make('nav', {'aria-label': 'Views'}, tab('runs', 'Runs'), tab('stats', 'Statistics')),
    status && make('ul.facts', ...status.registrations.map(one => make('li.server', {title: one.url},
      mark(['online', 'busy'].includes(one.state) ? 'success' : 'warning'), `${one.url.replace(/^\w+:\/\//, '')}: ${one.trouble ?? one.state}`)),
    make('li', `${status.running} of ${status.slots} slots busy`), waiting > 0 && make('li', `${waiting} waiting`),
    make('li.version', `stoker ${status.version}`)));
  fill(pauses, status?.state === 'draining' && 'Draining: it stops when its running jobs have ended. ', status?.paused && `Paused. ${status.paused}`);
}

/** @param {string} title @param {string} reason @returns {View} */
function nothing(title, reason) {
  return {title, element: make('div.blank', make('h1', title), make('p', reason), make('p', link('#runs', 'Show the runs')))};
}

/** @param {View} next @param {string} name */
function replaceView(next, name) {
  const hadFocus = main.contains(document.activeElement);
  view.close?.();
  [view, viewName] = [next, name];
  main.replaceChildren(view.element);
  main.scrollTop = 0;
  if (hadFocus) main.focus();
}

/** @param {string} name @returns {View} */
function viewNamed(name) {
  const [, kind, id] = /^(job|run)=(\d{1,15})$/.exec(name) ?? [];
  if (kind) return new (kind === 'job' ? JobView : RunView)(Number(id));
  if (name === 'runs') return new RunsView();
  return name === 'stats' ? new StatsView() : nothing('Not found', 'The page has no view at this address.');
}

async function refreshView() {
  const asked = view;
  try {
    await asked.refresh?.();
  } catch (error) {
    if (!(error instanceof Refusal && [400, 404].includes(error.status))) throw error;
    const excuse = error.status === 404 ? nothing('Not found', `${error.message} It may be older than the history.`) :
      nothing('The address has a mistake', error.message);
    if (asked === view) replaceView(excuse, '');
  }
  showFrame();
}

function navigate() {
  const {view: name, fields} = here();
  if (name !== viewName) replaceView(viewNamed(name), name);
  view.show?.(fields);
  showFrame();
}

async function watch() {
  for (let seen = -1; ;) {
    try {
      seen = await whileVisible(hiding => get(`changes?after=${seen}`, hiding));
      [status] = await Promise.all([get('status'), refreshView()]);
      showFrame();
      complain(null);
      await pause(LEAST_INTERVAL);
    } catch (error) {
      complain(error);
      if (error instanceof Refusal && error.status === 401) return;
      if (!(error instanceof Refusal)) view.distrust?.();
      seen = -1;
      await pause(RETRY_DELAY);
    }
  }
}

async function keepGlancing() {
  for (;;) {
    await pause(GLANCE_INTERVAL);
    // A failure is for watch() to report.
    if (view.isLive && !document.hidden) await (view.glance ?? view.refresh)?.call(view).catch(() => {});
  }
}

addEventListener('hashchange', () => {
  navigate();
  refreshView().catch(complain);
});
// The user may have scrolled away from the line that the address names.
addEventListener('click', event => {
  if (!event.defaultPrevented && /** @type {Element} */ (event.target).closest('a[href*="&line="]')?.getAttribute('href') === location.hash) navigate();
});
setInterval(tick, TICK_INTERVAL);
navigate();
watch();
keepGlancing();
