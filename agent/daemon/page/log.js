// A job's log as it arrives, which step each line belongs to, and what is folded away.
import {plain} from './colours.js';

/**
 * @typedef {import('./api.js').Step} Step
 * @typedef {{place: number, isOpen: boolean, step: Step}} Section
 * @typedef {{place: number, isOpen: boolean, number: number, offset: number, kind: string, stored: string, text: string,
 *   plain: string, group: ?Line, section: ?Section}} Line Its number is that in the stored log.
 * @typedef {Section | Line} Row Its place is its index in the last rows() that had it.
 */

// Browsers cannot scroll an element that is much taller, or hold much more.
const MOST_LINES = 800_000;
const MOST_BYTES = 256 * 1024 * 1024;
const START = /^(?:\d{4}-\d\d-\d\dT[\d:.]{16}Z ?)?(?:##\[(group|endgroup|error|warning|notice|debug)\]|\[(command)\])?/;

export class Log {
  /** @type {Line[]} */
  lines = [];
  /** By the step's number, in the order in which they began. @type {Map<number, Section>} */
  sections = new Map();
  /** The group that has not been closed yet. @type {?Line} */
  group = null;
  /** The bytes that have been taken in, all of them whole lines. */
  size = 0;
  /** Whether it has stopped taking lines. */
  isFull = false;
  /** @type {'loading' | 'broken' | 'ended'} */
  state = 'loading';
  #decoder = new TextDecoder();
  #count = 0;

  /** @param {number} first The lines before that one are passed over. */
  constructor(first = 1) {
    this.first = first;
  }

  get last() {
    return this.#count;
  }

  /** @param {Uint8Array} bytes Whole lines. */
  add(bytes) {
    let start = 0;
    for (const stored of this.#decoder.decode(bytes).split('\n').slice(0, -1)) {
      this.isFull ||= this.lines.length >= MOST_LINES || this.size - this.lines[0]?.offset > MOST_BYTES;
      if (this.isFull) return;
      if (++this.#count >= this.first) this.#addLine(stored);
      const end = bytes.indexOf(10, start) + 1;
      this.size += end - start;
      start = end;
    }
  }

  /** @param {string} stored */
  #addLine(stored) {
    const [start, tag, command] = START.exec(stored) ?? [''];
    const kind = tag ?? command ?? 'output';
    if (kind === 'group' || kind === 'endgroup') this.group = null;
    if (kind === 'endgroup') return;
    if (kind === 'error' && this.group) this.group.isOpen = true;
    const text = stored.slice(start.length);
    const line = {place: -1, isOpen: false, number: this.#count, offset: this.size, kind, stored, text, plain: plain(text),
      group: this.group, section: null};
    if (kind === 'group') this.group = line;
    this.lines.push(line);
  }

  /** Only the user closes a step that has been open. @param {Step[]} steps */
  setSteps(steps) {
    for (const step of steps) {
      const known = this.sections.get(step.number);
      const isOpen = !['success', 'skipped'].includes(step.conclusion ?? '');
      if (!known) this.sections.set(step.number, {place: -1, isOpen, step});
      else Object.assign(known, {step, isOpen: known.isOpen || step.conclusion === 'failure' && !known.step.conclusion});
    }
  }

  /** Lines come before the news of their step, so this is worked out anew. */
  assignLines() {
    const turns = [...this.sections.values()].flatMap(section => section.step.log_offsets.map(offset => ({offset, section})));
    turns.sort((a, b) => a.offset - b.offset);
    let turn = 0;
    for (const line of this.lines) {
      while (turn + 1 < turns.length && turns[turn + 1].offset <= line.offset) turn += 1;
      line.section = turns[turn]?.section ?? null;
    }
  }

  /** Each step, and under it those of its lines that show. A log that was removed has a line and no step.
   * @returns {Row[]} */
  rows() {
    this.assignLines();
    /** @type {Map<?Section, Row[]>} */
    const shown = new Map([[null, []]]);
    for (const section of this.sections.values()) shown.set(section, [section]);
    for (const line of this.lines) {
      if (line.section?.isOpen !== false && groupOf(line)?.isOpen !== false) shown.get(line.section)?.push(line);
    }
    const rows = /** @type {Row[]} */ ([]).concat(...shown.values());
    rows.forEach((row, place) => row.place = place);
    return rows;
  }

  /** @param {Line} line */
  reveal(line) {
    if (line.section) line.section.isOpen = true;
    if (line.group) line.group.isOpen = true;
  }

  /** Finds a line that a diagnosis or an annotation quotes. The quotation may lack its start or its end.
   * @param {string} quoted @param {(step: Step) => boolean} isWanted @returns {Line | undefined} */
  findQuoted(quoted, isWanted) {
    const text = plain(quoted).replace(START, '').trim();
    const lines = text ? this.lines.filter(line => line.section && isWanted(line.section.step) && line.plain.includes(text)) : [];
    // The group that starts a step holds its script, which may well have the same words.
    const printed = lines.filter(line => line.kind === 'error' || !(line.kind === 'group' ? line : groupOf(line))?.plain.startsWith('Run '));
    return printed.find(line => line.plain.trim() === text) ?? printed[0] ?? lines[0];
  }
}

/** A group that was never closed ends with its step. @param {Line} line @returns {?Line} */
export function groupOf(line) {
  return line.group?.section === line.section ? line.group : null;
}
