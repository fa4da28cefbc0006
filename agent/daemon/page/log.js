// A job's log as it arrives, and which of its lines are folded away.
import {plain} from './colours.js';

/**
 * @typedef {import('./api.js').Step} Step
 * @typedef {{number: number, offset: number, kind: string, text: string, group: ?Line, step: number, isOpen: boolean}} Line
 */

// Browsers cannot scroll an element that is much taller.
const MOST_LINES = 800_000;
const START = /^(?:\d{4}-\d\d-\d\dT[\d:.]{16}Z ?)?(?:##\[(group|endgroup|error|warning|notice|debug)\]|\[(command)\])?/;

export class Log {
  /** @type {Line[]} */
  lines = [];
  /** @type {Step[]} */
  steps = [];
  isCut = false;
  #decoder = new TextDecoder();
  #rest = new Uint8Array();
  #offset = 0;
  /** @type {?Line} */
  #group = null;
  /** What the user has opened or closed. @type {Map<number, boolean>} */
  #openSteps = new Map();

  /** @param {Uint8Array} piece */
  add(piece) {
    const bytes = new Uint8Array(this.#rest.length + piece.length);
    bytes.set(this.#rest);
    bytes.set(piece, this.#rest.length);
    const whole = bytes.lastIndexOf(10) + 1;
    this.#rest = bytes.slice(whole);
    let start = 0;
    for (const text of this.#decoder.decode(bytes.subarray(0, whole)).split('\n').slice(0, -1)) {
      this.#addLine(text, this.#offset + start);
      start = bytes.indexOf(10, start) + 1;
    }
    this.#offset += whole;
  }

  /** @param {string} text @param {number} offset */
  #addLine(text, offset) {
    const [start, tag, command] = START.exec(text) ?? [''];
    const kind = tag ?? command ?? 'text';
    if (kind === 'group' || kind === 'endgroup') this.#group = null;
    if (kind === 'endgroup') return;
    if (kind === 'error' && this.#group) this.#group.isOpen = true;
    const line = {number: this.lines.length + 1, offset, kind, text: text.slice(start.length), group: this.#group, step: 0, isOpen: false};
    if (kind === 'group') this.#group = line;
    this.lines.push(line);
    if (this.lines.length >= MOST_LINES) this.isCut = true;
  }

  /** @param {Step} step @returns {boolean} */
  isOpen(step) {
    return this.#openSteps.get(step.number) ?? step.conclusion !== 'success';
  }

  /** @param {number} step @param {boolean} isOpen */
  open(step, isOpen) {
    this.#openSteps.set(step, isOpen);
  }

  /** @param {Line} line @returns {boolean} */
  isUnfolded(line) {
    // A group that was never closed ends with its step.
    return !line.group || line.group.isOpen || line.group.step !== line.step;
  }

  /** Each step, and under it those of its lines that show. @returns {(Step | Line)[]} */
  rows() {
    const turns = this.steps.flatMap(step => step.log_offsets.map(offset => ({offset, step: step.number})));
    turns.sort((a, b) => a.offset - b.offset);
    /** @type {Map<number, Line[]>} */
    const shown = new Map(this.steps.filter(step => this.isOpen(step)).map(step => [step.number, []]));
    let turn = 0;
    for (const line of this.lines) {
      while (turns[turn + 1]?.offset <= line.offset) turn += 1;
      line.step = turns[turn]?.step ?? 0;
      if (this.isUnfolded(line)) shown.get(line.step)?.push(line);
    }
    return this.steps.flatMap(step => [step, ...shown.get(step.number) ?? []]);
  }

  /** @param {string} wanted @returns {Line[]} */
  find(wanted) {
    const lower = wanted.toLowerCase();
    return wanted ? this.lines.filter(line => plain(line.text).toLowerCase().includes(lower)) : [];
  }

  /** @param {Line} line */
  reveal(line) {
    this.open(line.step, true);
    if (line.group) line.group.isOpen = true;
  }
}
