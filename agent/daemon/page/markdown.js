// A summary's Markdown as elements. They are made from the parser's tokens, so no text of a job is ever taken for markup.
import {make, outsideLink} from './elements.js';
import {withPass} from './pass.js';

/**
 * @typedef {{type: string, raw: string, text: string, tokens?: Token[], href: string, depth: number, ordered: boolean,
 *   start: number, items: Token[], task: boolean, checked: boolean, align: (?string)[], header: Token[], rows: Token[][]}} Token
 */

const LONGEST_PARSE = 10_000;
const WORKER = 'markdown_worker.js';
const ENTITY = /&#?\w+;/g;
/** @type {Record<string, string>} */
const WRAPPERS = {paragraph: 'p', blockquote: 'blockquote', strong: 'strong', em: 'em', del: 'del', hr: 'hr', br: 'br'};

// The page may make only these two things from strings.
const rules = {createScriptURL: (/** @type {string} */ address) => address === WORKER ? withPass(WORKER) : '',
  createHTML: (/** @type {string} */ entity) => entity.match(ENTITY)?.[0] ?? ''};
/** @type {typeof rules} */
const policy = /** @type {any} */ (globalThis).trustedTypes?.createPolicy('markdown', rules) ?? rules;
/** @type {Map<string, string>} */
const characters = new Map();

/** @param {string} text As the parser gives it, ready for HTML. @returns {string} */
function decoded(text) {
  return text.replace(ENTITY, entity => {
    const character = characters.get(entity) ?? new DOMParser().parseFromString(policy.createHTML(entity), 'text/html').body.textContent ?? '';
    characters.set(entity, character);
    return character;
  });
}

/** @param {Token} token @returns {HTMLElement} */
function tableOf({header, rows, align}) {
  const row = (/** @type {string} */ tag, /** @type {Token[]} */ cells) =>
    make('tr', ...cells.map((cell, column) => filled(make(`${tag}.${align[column] ?? ''}`), cell.tokens)));
  const body = make('tbody');
  for (const cells of rows) body.append(row('td', cells));
  return make('div.table', {tabindex: 0}, make('table', make('thead', row('th', header)), body));
}

/** @param {Token} token @returns {HTMLElement | string} */
function render(token) {
  const {type, text, tokens} = token;
  if (type in WRAPPERS) return filled(make(WRAPPERS[type]), tokens);
  switch (type) {
    case 'heading': return filled(make(`h${Math.min(token.depth + 2, 6)}`), tokens);
    case 'list': return filled(token.ordered ? make('ol', {start: token.start}) : make('ul'), token.items);
    case 'list_item': return filled(make('li', token.task && (token.checked ? '☑ ' : '☐ ')), tokens);
    case 'table': return tableOf(token);
    case 'code': return make('pre', text);
    case 'codespan': return make('code', decoded(text));
    case 'link': return filled(outsideLink(decoded(token.href)), tokens);
    case 'image': return outsideLink(decoded(token.href), `[Image: ${decoded(text) || token.href}]`);
    case 'text': case 'escape': return tokens ? filled(make('span'), tokens) : decoded(text);
    case 'space': case 'def': return '';
    default: return make('span.raw', token.raw);
  }
}

/** @param {HTMLElement} element @param {Token[]} tokens @returns {HTMLElement} */
function filled(element, tokens = []) {
  for (const token of tokens) element.append(render(token));
  return element;
}

/** @param {string} text @returns {Promise<HTMLElement>} The text as it is, if it cannot be parsed. */
export async function markdown(text) {
  const worker = new Worker(policy.createScriptURL(WORKER), {type: 'module'});
  try {
    return filled(make('div.markdown'), await new Promise((resolve, reject) => {
      worker.onmessage = event => resolve(event.data);
      worker.onmessageerror = reject;
      worker.onerror = event => {
        event.preventDefault();
        reject(event);
      };
      setTimeout(reject, LONGEST_PARSE);
      worker.postMessage(text);
    }));
  } catch {
    return make('div.markdown', make('p.faint', 'This could not be rendered, so it is shown as it was written.'), make('pre', text));
  } finally {
    worker.terminate();
  }
}
