// What follows the "#": which view is shown, and what it is to show.

/** @typedef {Record<string, string>} Fields */

/** Not URLSearchParams, since the daemon does not take a "+" for a space.
 * @param {Record<string, ?string | number>} fields @returns {string} Without those that are empty. */
export function encode(fields) {
  return Object.entries(fields).flatMap(([name, value]) => value ? `${name}=${encodeURIComponent(value)}` : []).join('&');
}

/** @param {'runs' | 'stats'} view @param {Record<string, ?string | number>} fields @returns {string} */
export function addressOf(view, fields) {
  return `#${[view, encode(fields)].filter(Boolean).join('&')}`;
}

/** @returns {{view: string, fields: Fields}} The view is the first part, such as "job=3" or "stats". */
export function here() {
  const [view, ...rest] = location.hash.slice(1).split('&');
  return {view: view || 'runs', fields: Object.fromEntries(new URLSearchParams(rest.join('&').replaceAll('+', '%2B')))};
}
