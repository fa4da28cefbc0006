// A line's escape sequences: colours are shown, and the rest is dropped.

// eslint-disable-next-line no-control-regex
const SEQUENCE = /\x1b(?:\[[ -?]*[@-~]?|\][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g;
const PALETTE = [0x30363d, 0xff7a70, 0x4cc777, 0xe0b04a, 0x6cb0ff, 0xcf8ef4, 0x4ec9d4, 0xd9dde2,
  0x8b949f, 0xffa198, 0x7ee2a0, 0xf2cf72, 0x9ccaff, 0xe2b4fa, 0x85e3ea, 0xffffff]
  .map(colour => [colour >> 16, colour >> 8 & 255, colour & 255]);
const INK = PALETTE[7];
const LIGHTEST_GROUND = [0x3a, 0x30, 0x10]; // That of a chosen row, in log.css.
const LEAST_CONTRAST = 4.6;

/**
 * @typedef {number[]} Colour
 * @typedef {{ink?: Colour, ground?: Colour, isBold?: boolean, isItalic?: boolean, isUnderlined?: boolean, isInverse?: boolean}} Style
 * @typedef {{text: string, css: string}} Run
 */

/** @type {Record<number, Style>} */
const SWITCHES = {1: {isBold: true}, 22: {isBold: false}, 3: {isItalic: true}, 23: {isItalic: false},
  4: {isUnderlined: true}, 24: {isUnderlined: false}, 7: {isInverse: true}, 27: {isInverse: false}};

/** @param {string} line @returns {string} */
export function plain(line) {
  return line.includes('\x1b') ? line.replace(SEQUENCE, '') : line;
}

/** Takes what follows a 38 or 48. @param {number[]} codes @returns {Colour} */
function takeColour(codes) {
  const take = () => Math.min(codes.shift() || 0, 255);
  if (take() === 2) return [take(), take(), take()];
  const index = take();
  if (index < 16) return PALETTE[index];
  if (index >= 232) return Array(3).fill(8 + 10 * (index - 232));
  return [36, 6, 1].map(place => Math.floor((index - 16) / place) % 6).map(level => level && 55 + 40 * level);
}

/** @param {Style} style @param {number[]} codes @returns {Style} */
function apply(style, codes) {
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const [family, shade] = [Math.floor(code / 10), code % 10];
    if (![3, 4, 9, 10].includes(family)) {
      style = code === 0 ? {} : {...style, ...SWITCHES[code]};
      continue;
    }
    const colour = shade === 9 ? undefined : shade === 8 ? takeColour(codes) : PALETTE[shade + (family > 4 ? 8 : 0)];
    style = {...style, [family % 2 ? 'ink' : 'ground']: colour};
  }
  return style;
}

/** As WCAG defines it. @param {Colour} one @param {Colour} other @returns {number} */
function contrast(one, other) {
  const [first, second] = [one, other].map(colour => {
    const [red, green, blue] = colour.map(part => part <= 10 ? part / 3294 : ((part / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  });
  return Math.max(first / second, second / first);
}

/** A job chose its colours for another terminal, so they move towards white or black until they can be read.
 * @param {Colour} ink @param {Colour} ground @returns {Colour} */
function readable(ink, ground) {
  const goal = contrast([255, 255, 255], ground) > contrast([0, 0, 0], ground) ? 255 : 0;
  for (let share = 0; ; share += 0.05) {
    const mixed = ink.map(part => Math.round(part + (goal - part) * Math.min(share, 1)));
    if (share >= 1 || contrast(mixed, ground) >= LEAST_CONTRAST) return mixed;
  }
}

/** @param {Style} style @returns {string} */
function cssOf(style) {
  const [ink, ground] = style.isInverse ? [style.ground ?? [0, 0, 0], style.ink ?? INK] : [style.ink, style.ground];
  return [(ink || ground) && `color: rgb(${readable(ink ?? INK, ground ?? LIGHTEST_GROUND)})`, ground && `background: rgb(${ground})`,
    style.isBold && 'font-weight: bold', style.isItalic && 'font-style: italic', style.isUnderlined && 'text-decoration: underline']
    .filter(Boolean).join(';');
}

/** @param {string} line @returns {Run[]} Together they are plain(line). */
export function runsOf(line) {
  const sequences = line.match(SEQUENCE) ?? [];
  /** @type {Style} */
  let style = {};
  return line.split(SEQUENCE).flatMap((text, index) => {
    const before = sequences[index - 1] ?? '';
    if (before[1] === '[' && before.endsWith('m')) style = apply(style, before.slice(2, -1).split(/[;:]+/).map(Number));
    return text ? {text, css: cssOf(style)} : [];
  });
}
