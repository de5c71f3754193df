import type { Random } from '../reliability/random.js';

const TOKENS = [
  ...'"\'\\,;:<>[]{}()&#*-_/`| \t\r\n\0\u2028\ufeff\ud83d',
  'null',
  '[]',
  '{}',
  '-1',
  '1e999',
  '99999999999',
  '__proto__',
];
const VALUES = ['null', '[]', '{}', '0', 'true', '""', '"a"', '[null]', '1e300', '"__proto__"'];
/** Long enough that time which grows with the square of the length is seconds. */
const LONGEST_REPEAT = 200_000;

const CHANGES: ((text: string, at: number, random: Random) => string)[] = [
  (text, at) => text.slice(0, at),
  (text, at, random) => text.slice(0, at) + text.slice(at + 1 + random.below(20)),
  (text, at, random) => text.slice(0, at) + random.pick(TOKENS) + text.slice(at + random.below(2)),
  (text, at, random) => text.slice(0, at) + text.slice(random.below(text.length + 1)),
  (text, at, random) =>
    text.slice(0, at) + text.slice(at).replace(/\d+/, random.pick(['0', '1048576', '99999999999'])),
  (text, at, random) =>
    text.slice(0, at) +
    text.slice(at).replace(/(?<=":)(?:"[^"\\]*"|[\w.]+|\[[^[\]]*\])/, random.pick(VALUES)),
];

function repeat(text: string, at: number, random: Random): string {
  const piece = random.chance(30) ? random.pick(TOKENS) : text.slice(at, at + 1 + random.below(20));
  return text.slice(0, at) + piece.repeat(LONGEST_REPEAT / (piece.length || 1)) + text.slice(at);
}

/** Up to three small changes, and at times a long repetition. */
export function mutate(seed: string, random: Random): string {
  const changes = Array.from({ length: random.below(4) }, () => random.pick(CHANGES));
  if (random.chance(20)) changes.push(repeat);
  return changes.reduce((text, change) => change(text, random.below(text.length + 1), random), seed);
}
