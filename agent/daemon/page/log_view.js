// Shows a log of any length, by making elements only for the rows in sight.
import {coloured} from './colours.js';
import {duration, fill, make, mark, size, stateOf, timeTaken} from './elements.js';

/**
 * @typedef {import('./api.js').Step} Step
 * @typedef {import('./log.js').Line} Line
 */

const ROW_HEIGHT = 20;
const SPARE_ROWS = 30;
const LONGEST_ROW = 10_000;

export class LogView {
  #sheet = make('div');
  element = make('div.log', this.#sheet);
  #log;
  /** @type {(Step | Line)[]} */
  #rows = [];
  #first = 0;
  /** @type {?Line} */
  #found = null;
  #isDue = false;

  /** @param {import('./log.js').Log} log */
  constructor(log) {
    this.#log = log;
    this.element.tabIndex = 0;
    this.element.onscroll = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(this.element);
    this.#sheet.onclick = event => {
      const row = /** @type {Element} */ (event.target).closest('.row');
      if (row) this.#toggle(this.#rows[this.#first + [...this.#sheet.children].indexOf(row)]);
    };
  }

  /** Takes in what the log has gained, and keeps to its end if the user was there. */
  update() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      const {scrollTop, clientHeight, scrollHeight} = this.element;
      this.#lay();
      if (!this.#found && scrollTop + clientHeight >= scrollHeight - ROW_HEIGHT) this.#scrollTo(this.#rows.length);
    });
  }

  /** @param {?Line} line */
  pointAt(line) {
    this.#found = line;
    this.#lay();
    if (!line) return;
    this.#log.reveal(line);
    this.#lay();
    this.#scrollTo(this.#rows.indexOf(line));
  }

  /** @param {number} row */
  #scrollTo(row) {
    this.element.scrollTop = row * ROW_HEIGHT - this.element.clientHeight / 2;
    this.#draw();
  }

  /** @param {Step | Line} row */
  #toggle(row) {
    if ('kind' in row) row.isOpen = !row.isOpen;
    else this.#log.open(row.number, !this.#log.isOpen(row));
    this.#lay();
  }

  #lay() {
    this.#rows = this.#log.rows();
    this.#sheet.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    this.#draw();
  }

  #draw() {
    const top = Math.min(Math.floor(this.element.scrollTop / ROW_HEIGHT), this.#rows.length);
    this.#first = Math.max(top - SPARE_ROWS, 0);
    const rows = this.#rows.slice(this.#first, top + this.element.clientHeight / ROW_HEIGHT + SPARE_ROWS);
    this.#sheet.style.paddingTop = `${this.#first * ROW_HEIGHT}px`;
    fill(this.#sheet, ...rows.map(row => 'kind' in row ? this.#lineRow(row) : this.#stepRow(row)));
  }

  /** @param {Step} step @returns {HTMLElement} */
  #stepRow(step) {
    const cost = step.peak_memory ? ` · CPU ${duration(step.cpu_ms)} · ${size(step.peak_memory)}` : '';
    return make('div.row.step', this.#log.isOpen(step) ? '▾ ' : '▸ ', mark(stateOf(step)), ` ${step.name}  `,
      make('span.faint', step.conclusion ? timeTaken(step) + cost : ''));
  }

  /** @param {Line} line @returns {HTMLElement} */
  #lineRow(line) {
    const label = {group: line.isOpen ? '▾ ' : '▸ ', error: 'Error: ', warning: 'Warning: ', notice: 'Notice: '}[line.kind] ?? '';
    return make(`div.row.${line.kind}${line === this.#found ? '.found' : ''}`, make('span.number', `${line.number}`),
      line.group?.step === line.step && '  ', label, ...coloured(line.text.slice(0, LONGEST_ROW)),
      line.text.length > LONGEST_ROW && '…');
  }
}
