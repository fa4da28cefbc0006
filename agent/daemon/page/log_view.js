// Shows a log of any length, by making elements only for the steps and for the lines in sight or in use.
import {arrange, fill, make} from './elements.js';
import {groupOf} from './log.js';
import {heading, lineParts, widthOf} from './log_rows.js';

/**
 * @typedef {import('./log.js').Line} Line
 * @typedef {import('./log.js').Row} Row
 * @typedef {{row: Row, above: number}} Anchor A row, and how far below the top of the view it is to be.
 */

// In pixels, and as in log.css.
const LINE_HEIGHT = 20;
const STEP_HEIGHT = 32;
const SPARE_HEIGHT = 400;
const TALLEST_SHEET = 16_500_000;
const MOST_SELECTED_ROWS = 1000;
const RULER = 'x'.repeat(100);

export class LogView {
  #sheet = make('div.sheet');
  #ruler = make('span', RULER);
  #gauge = make('span.text', this.#ruler);
  element = make('div.log', {tabindex: 0, role: 'region', 'aria-label': 'Log'},
    make('div.row.gauge', {'aria-hidden': true}, make('span.number'), make('span.time'), this.#gauge), this.#sheet);
  /** Whether it keeps to the log's end. */
  isFollowing = false;
  wraps = true;
  showsTimes = false;
  /** What to mark in the lines. @type {?RegExp} */
  pattern = null;
  /** The numbers of the first and last line that stand out. */
  chosen = [0, 0];
  #addressOf;
  #onMove;
  /** @type {Row[]} */
  #rows = [];
  /** Where each row starts, and last where they end. */
  #tops = new Float64Array(1);
  /** @type {Map<Row, {element: HTMLElement, look: string}>} */
  #drawn = new Map();
  /** Of the lines whose height was not the one reckoned, as with tabs and wide characters. @type {Map<Row, number>} */
  #measured = new Map();
  #columns = Infinity;
  #scrollTop = 0;
  #listening = new AbortController();
  /** The line last gone to, until the user moves on. It stays in sight when the view shrinks. @type {?Line} */
  #goal = null;
  #resizes = new ResizeObserver(() => {
    this.#place(this.#anchor());
    if (this.#goal && !this.isFollowing) this.#bringIntoSight(this.#goal);
  });

  /** @param {import('./log.js').Log} log @param {(line: number) => string} addressOf
   * @param {() => void} onMove Hears that `isFollowing` may have changed. */
  constructor(log, addressOf, onMove) {
    this.log = log;
    this.#addressOf = addressOf;
    this.#onMove = onMove;
    this.element.onscroll = () => {
      this.#noticeScroll();
      this.#draw();
    };
    this.#sheet.onclick = event => {
      const row = this.#rowOf(/** @type {Element} */ (event.target).closest('button'));
      if (row) this.#toggle(row);
    };
    this.#resizes.observe(this.element);
    const {signal} = this.#listening;
    document.addEventListener('selectionchange', () => this.#selected() && this.#follow(false), {signal});
    document.addEventListener('copy', event => this.#copy(event), {signal});
  }

  close() {
    this.#listening.abort();
    this.#resizes.disconnect();
  }

  /** Takes in what has changed in the log or in the options. */
  update() {
    const anchor = this.#anchor();
    this.#rows = this.log.rows();
    this.#place(anchor);
  }

  /** @param {Line} line */
  goTo(line) {
    this.#noticeScroll();
    this.#follow(false);
    this.log.assignLines();
    this.log.reveal(line);
    this.#rows = this.log.rows();
    this.#place(null); // The view grows with its rows.
    this.#goal = line;
    this.#bringIntoSight(line);
    const row = this.#drawn.get(line)?.element;
    (row?.querySelector('mark') ?? row?.firstElementChild)?.scrollIntoView({block: 'nearest', inline: 'center'});
    this.#scrollTop = this.element.scrollTop;
    this.#draw();
  }

  /** @param {Line} line */
  #bringIntoSight(line) {
    const {scrollTop, clientHeight} = this.element;
    const isInSight = this.#tops[line.place] >= scrollTop + STEP_HEIGHT && this.#tops[line.place + 1] < scrollTop + clientHeight;
    if (!isInSight) this.#place({row: line, above: clientHeight / 2});
  }

  /** @param {boolean} isFollowing */
  #follow(isFollowing) {
    this.isFollowing = isFollowing;
    this.#onMove();
  }

  get #end() {
    return this.element.scrollHeight - this.element.clientHeight;
  }

  // The browser also scrolls, when the view grows or the rows shrink. That leaves it at the end, and further up than it was.
  #noticeScroll() {
    const moved = this.element.scrollTop - this.#scrollTop;
    this.#scrollTop = this.element.scrollTop;
    const isAtEnd = this.#scrollTop >= this.#end - 2;
    if (moved > 0 || moved < 0 && !isAtEnd) this.#goal = null;
    if (moved < 0 && !isAtEnd) this.#follow(false);
    if (moved > 0 && isAtEnd && !this.#selected()) this.#follow(true);
  }

  /** @param {Row} row */
  #toggle(row) {
    row.isOpen = !row.isOpen;
    this.#goal = null;
    const above = Math.max(this.#tops[row.place] - this.element.scrollTop, 0);
    const wasFollowing = this.isFollowing;
    this.isFollowing = false;
    this.#rows = this.log.rows();
    this.#place({row, above});
    this.#follow(wasFollowing && this.#scrollTop >= this.#end - 2);
  }

  /** @param {number} top @returns {number} The place of the row at that height. */
  #placeAt(top) {
    let [low, high] = [0, this.#rows.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.#tops[middle] <= top) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** @returns {?Anchor} */
  #anchor() {
    this.#noticeScroll();
    const place = this.#placeAt(this.#scrollTop);
    return this.#scrollTop > 0 && this.#rows[place] ? {row: this.#rows[place], above: this.#tops[place] - this.#scrollTop} : null;
  }

  /** @param {number} columns @returns {number} The width of the widest line. */
  #stack(columns) {
    this.#tops = new Float64Array(this.#rows.length + 1);
    let widest = 0;
    this.#rows.forEach((row, place) => {
      let height = STEP_HEIGHT;
      if ('kind' in row) {
        const width = widthOf(row);
        widest = Math.max(widest, width);
        height = columns < Infinity && this.#measured.get(row) || LINE_HEIGHT * Math.max(Math.ceil(width / columns), 1);
      }
      this.#tops[place + 1] = this.#tops[place] + height;
    });
    return widest;
  }

  /** Works out where each row is, and scrolls so that the reader's place stays. @param {?Anchor} anchor */
  #place(anchor) {
    this.element.classList.toggle('timed', this.showsTimes);
    this.element.style.setProperty('--digits', `${Math.max(`${this.log.last}`.length, 3)}`);
    const [room, ruler] = [this.#gauge, this.#ruler].map(element => element.getBoundingClientRect().width);
    const columns = this.wraps && room > 0 ? Math.max(Math.floor(room * RULER.length / ruler), 1) : Infinity;
    if (columns !== this.#columns) this.#measured.clear();
    this.#columns = columns;
    const widest = this.#stack(columns);
    const wraps = columns < Infinity && this.#tops[this.#rows.length] <= TALLEST_SHEET;
    if (columns < Infinity && !wraps) this.#stack(Infinity);
    this.#sheet.classList.toggle('wraps', wraps);
    this.#sheet.style.setProperty('--widest', `${widest}`);
    this.#sheet.style.height = `${this.#tops[this.#rows.length]}px`;

    let top = this.element.scrollTop;
    if (this.isFollowing) top = this.#end;
    else if (anchor && this.#rows[anchor.row.place] === anchor.row) top = this.#tops[anchor.row.place] - anchor.above;
    if (Math.abs(top - this.element.scrollTop) >= 1) this.element.scrollTop = top;
    this.#scrollTop = this.element.scrollTop;
    this.#draw();
  }

  /** @param {?Node | undefined} node @returns {Row | undefined} */
  #rowOf(node) {
    return node ? [...this.#drawn].find(([row, {element}]) => this.#rows[row.place] === row && element.contains(node))?.[0] : undefined;
  }

  /** @returns {?number[]} The places of the first and last row of the user's selection. */
  #selected() {
    const selection = getSelection();
    if (!selection || selection.isCollapsed) return null;
    const places = [selection.anchorNode, selection.focusNode].flatMap(node => this.#rowOf(node)?.place ?? []);
    return places.length > 0 ? [Math.min(...places), Math.max(...places)] : null;
  }

  /** The middle of a long selection has no elements. @param {ClipboardEvent} event */
  #copy(event) {
    const [first, last] = this.#selected() ?? [0, 0];
    if (last - first <= MOST_SELECTED_ROWS) return;
    event.clipboardData?.setData('text/plain', this.#rows.slice(first, last + 1).map(row => 'kind' in row ? row.plain : row.step.name).join('\n'));
    event.preventDefault();
  }

  /** @returns {Row[]} */
  #wantedRows() {
    const inSight = this.#rows.slice(this.#placeAt(this.#scrollTop - SPARE_HEIGHT),
      this.#placeAt(this.#scrollTop + this.element.clientHeight + SPARE_HEIGHT) + 1);
    const [first, last] = this.#selected() ?? [0, -1];
    const selected = last - first <= MOST_SELECTED_ROWS ? this.#rows.slice(first, last + 1) : [this.#rows[first], this.#rows[last]];
    const sections = [...this.log.sections.values()].filter(section => this.#rows[section.place] === section);
    const rows = new Set([...sections, ...inSight, ...selected, this.#rowOf(document.activeElement) ?? []].flat());
    return [...rows].sort((a, b) => a.place - b.place);
  }

  #draw() {
    const rows = this.#wantedRows();
    this.#drawn = new Map(rows.map(row => [row, this.#drawn.get(row) ?? {element: make('div'), look: ''}]));
    let sectionEnd = this.#tops[this.#rows.length];
    for (const [row, drawn] of [...this.#drawn].reverse()) {
      const {element} = drawn;
      const top = this.#tops[row.place];
      element.style.top = `${top}px`;
      if ('kind' in row) {
        element.className = `row ${row.kind}${row.number >= this.chosen[0] && row.number <= this.chosen[1] ? ' chosen' : ''}`;
        const look = `${row.isOpen} ${!groupOf(row)} ${this.showsTimes} ${this.pattern}`;
        if (look !== drawn.look) fill(element, ...lineParts(row, this.#addressOf(row.number), this.pattern, this.showsTimes));
        drawn.look = look;
      } else {
        element.className = 'section'; // As tall as its lines, so that the heading can stay in sight above them.
        element.style.height = `${sectionEnd - top}px`;
        sectionEnd = top;
        fill(element, heading(row));
      }
    }
    arrange(this.#sheet, [...this.#drawn.values()].map(drawn => drawn.element));
    if (this.#sheet.classList.contains('wraps')) this.#measure();
  }

  #measure() {
    let hasChanged = false;
    for (const [row, {element}] of this.#drawn) {
      const height = element.offsetHeight;
      if (!('kind' in row) || height === 0 || height === this.#tops[row.place + 1] - this.#tops[row.place]) continue;
      hasChanged ||= this.#measured.get(row) !== height;
      this.#measured.set(row, height);
    }
    if (hasChanged) this.#place(this.#anchor());
  }
}
