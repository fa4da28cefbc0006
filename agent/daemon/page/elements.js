// Text becomes an element's content only here, and only ever as text.

/**
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes
 * @typedef {Node | string | null | undefined | false} Child
 */

/** @param {HTMLElement} element @param {string} name @param {Attributes[string]} value */
function set(element, name, value) {
  if (value === null || value === undefined) element.removeAttribute(name);
  else if (typeof value === 'function') Object.assign(element, {[name]: value});
  else if (name === 'style') element.style.cssText = `${value}`; // The page's policy forbids the attribute.
  else element.setAttribute(name, `${value}`);
}

/** @param {string} tag With classes, as in "div.box". @param {(Child | Attributes)[]} parts @returns {HTMLElement} */
export function make(tag, ...parts) {
  const [name, ...classes] = tag.split('.');
  const element = document.createElement(name);
  element.classList.add(...classes.filter(Boolean));
  for (const part of parts) {
    if (!part) continue;
    if (typeof part === 'string' || part instanceof Node) element.append(part);
    else for (const [key, value] of Object.entries(part)) set(element, key, value);
  }
  return element;
}

/** Makes these its children, and moves none that is in order already. @param {Element} parent @param {Node[]} children */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.childNodes]) {
    if (!wanted.has(child)) child.remove();
  }
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/** @param {Node} node @returns {string} */
function identity(node) {
  return `${node.nodeName} ${node instanceof Element ? node.getAttribute('data-key') ?? node.getAttribute('href') : ''}`;
}

/** @param {Node} old @param {Node} fresh @returns {Node} */
function mend(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return old;
  }
  const [element, model] = /** @type {HTMLElement[]} */ ([old, fresh]);
  for (const name of new Set([...element.getAttributeNames(), ...model.getAttributeNames()])) {
    const isUsers = name === 'open';
    if (!isUsers && element.getAttribute(name) !== model.getAttribute(name)) set(element, name, model.getAttribute(name));
  }
  element.onclick = model.onclick;
  fill(element, ...model.childNodes);
  return element;
}

/** Changes the content to match new children, but keeps the elements that are there, and so the focus and a selection.
 * Siblings are told apart by data-key or href, and otherwise by their order.
 * @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  /** @type {Map<string, Node[]>} */
  const present = new Map();
  for (const child of [...element.childNodes].reverse()) {
    const key = identity(child);
    if (!present.get(key)?.push(child)) present.set(key, [child]);
  }
  arrange(element, children.flatMap(child => {
    if (!child) return [];
    const fresh = typeof child === 'string' ? new Text(child) : child;
    const old = present.get(identity(fresh))?.pop();
    return old ? mend(old, fresh) : fresh;
  }));
}

/** @param {string} address @param {(Child | Attributes)[]} parts @returns {HTMLElement} */
export function link(address, ...parts) {
  return make('a', {href: address}, ...parts);
}

/** For an address that a job or a server gave. Any but the web's stays text.
 * @param {?string} address @param {Child[]} children @returns {HTMLElement} */
export function outsideLink(address, ...children) {
  return address && /^https?:\/\//i.test(address) ? link(address, {rel: 'noopener noreferrer', target: '_blank'}, ...children) :
    make('span', ...children);
}

/** @param {string} label @param {() => unknown} act @param {Attributes} [attributes] @returns {HTMLElement} */
export function button(label, act, attributes) {
  return make('button', {type: 'button', onclick: act}, attributes, label);
}

/** @param {string} state @returns {HTMLElement} */
export function mark(state) {
  return make(`span.mark.${state}`, {role: 'img', 'aria-label': state, title: state});
}

/** @param {string} title @param {Child[]} children @returns {HTMLElement} */
export function section(title, ...children) {
  return make('section', {'data-key': title}, make('h2', title), ...children);
}

/** @param {string} label @param {string[]} headings @param {Child[][]} rows @returns {HTMLElement} */
export function table(label, headings, rows) {
  return make('div.table', {tabindex: 0, role: 'group', 'aria-label': label}, make('table',
    make('thead', make('tr', ...headings.map(heading => make('th', {scope: 'col'}, heading)))),
    make('tbody', ...rows.map(cells => make('tr', ...cells.map((cell, index) => make('td', {'data-heading': headings[index]}, cell)))))));
}
