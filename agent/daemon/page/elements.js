// Text becomes an element's content only here, and only ever as text.

/** @typedef {Node | string | null | false} Child */

/** @param {string} tag With classes, as in "div.box". @param {Child[]} children @returns {HTMLElement} */
export function make(tag, ...children) {
  const [name, ...classes] = tag.split('.');
  const element = document.createElement(name);
  element.className = classes.join(' ');
  fill(element, ...children);
  return element;
}

/** Leaves alone what has not changed, so that a selection or a click survives.
 * @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  const wanted = element.cloneNode(false);
  for (const child of children) {
    if (child) wanted.appendChild(typeof child === 'string' ? new Text(child) : child);
  }
  if (!wanted.isEqualNode(element)) element.replaceChildren(...wanted.childNodes);
}

/** @param {string} address @param {Child[]} children @returns {HTMLElement} */
export function link(address, ...children) {
  return Object.assign(make('a', ...children), {href: address});
}

/** @param {string} label @param {() => unknown} act @returns {HTMLElement} */
export function button(label, act) {
  return Object.assign(make('button', label), {onclick: act});
}

/** @param {{conclusion: ?string, state?: string}} job @returns {string} */
export function stateOf(job) {
  return job.conclusion ?? job.state ?? 'running';
}

/** @param {string} state @returns {HTMLElement} */
export function mark(state) {
  const sign = {success: '✓', failure: '✕', cancelled: '⊘', skipped: '–', running: '●', held: '‖'}[state] ?? '○';
  return Object.assign(make(`span.mark.${state}`, sign), {title: state});
}

/** @param {number} milliseconds @returns {string} */
export function duration(milliseconds) {
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 1) return `${Math.max(Math.round(milliseconds), 0)} ms`;
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {?string} timestamp @returns {number} Now, if there is none. */
export function timeOf(timestamp) {
  return timestamp ? Date.parse(timestamp) : Date.now();
}

/** @param {{started_at: ?string, completed_at: ?string}} job @returns {string} */
export function timeTaken(job) {
  return job.started_at ? duration(timeOf(job.completed_at) - timeOf(job.started_at)) : '';
}

/** @param {number} bytes @returns {string} */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 3);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}
