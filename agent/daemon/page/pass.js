// While the daemon is down, anybody may listen on its port. So the page never sends the address's lasting token.
// It sends a pass, which is made of the token and the daemon's salt, and is worth nothing once that daemon has gone.

const TOKEN = location.pathname.split('/').at(-2);
const PRIMES = Array.from({length: 310}, (_, index) => index + 2).filter((n, index, all) => all.slice(0, index).every(other => n % other));
const fraction = (/** @type {number} */ root) => root % 1 * 2 ** 32 | 0;
const turn = (/** @type {number} */ word, /** @type {number} */ bits) => word >>> bits | word << 32 - bits;

/** Browsers keep their own from a page that comes by plain HTTP from another machine.
 * @param {string} text Up to 55 ASCII characters, which is one block. @returns {string} In hexadecimal. */
function sha256(text) {
  const words = Array(16).fill(0);
  [...`${text}\x80`].forEach((character, at) => words[at >> 2] |= character.charCodeAt(0) << 24 - at % 4 * 8);
  words[15] = text.length * 8;
  for (let at = 16; at < 64; at += 1) {
    const [x, y] = [words[at - 15], words[at - 2]];
    words[at] = words[at - 16] + (turn(x, 7) ^ turn(x, 18) ^ x >>> 3) + words[at - 7] + (turn(y, 17) ^ turn(y, 19) ^ y >>> 10) | 0;
  }
  const start = PRIMES.slice(0, 8).map(prime => fraction(Math.sqrt(prime)));
  const end = PRIMES.reduce(([a, b, c, d, e, f, g, h], prime, at) => {
    const sum = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + (e & f ^ ~e & g) + fraction(Math.cbrt(prime)) + words[at];
    return [sum + (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + (a & b ^ a & c ^ b & c) | 0, a, b, c, d + sum | 0, e, f, g];
  }, start);
  return end.map((word, at) => (word + start[at] >>> 0).toString(16).padStart(8, '0')).join('');
}

let pass = '';

/** @param {?AbortSignal} [signal] */
async function renewPass(signal) {
  const salt = await (await fetch('../../v1/page/salt', {signal})).text();
  if (!/^[\da-f]{20}$/.test(salt)) throw new Error('something other than the daemon has answered');
  pass = sha256(TOKEN + salt).slice(0, 32);
}

/** @param {string} path Under the page's address. @returns {string} */
export function withPass(path) {
  return `../${pass}/${path}`;
}

/** @param {string} path @param {RequestInit} [options] @returns {Promise<Response>} A 401 if the token itself is no longer good. */
export async function fetchWithPass(path, options) {
  if (!pass) await renewPass(options?.signal);
  const tried = pass;
  const reply = await fetch(withPass(path), options);
  if (reply.status !== 401) return reply;
  await renewPass(options?.signal);
  return pass === tried ? reply : fetch(withPass(path), options);
}
