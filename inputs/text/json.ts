import type { Json } from '../../schema/json.js';
import { LIMITS } from '../limits.js';

export type JsonObject = { [key: string]: Json };

const TOO_DEEP = `nested more deeply than the limit of ${LIMITS.nesting} levels`;

/**
 * `JSON.parse`, but a number that a double would round becomes a string, as typed, and the NaN and Infinity
 * that Python writes are accepted. Throws a SyntaxError, or a RangeError past the limit on nesting.
 * Not lossless-json: it took 24 times as long on 18,000 rows, and refuses NaN and repeated keys.
 */
export function parseExact(text: string): Json {
  refuseDeepText(text);
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (error) {
    if (!/NaN|Infinity/.test(text)) throw error;
    value = JSON.parse(quoteNumbers(text, isRounded));
  }
  return holdsNumber(value, 1) && /\d[\d.]{15}|\d[eE][+-]?\d{3}/.test(text)
    ? JSON.parse(quoteNumbers(text, isRounded))
    : value;
}

/** Parses what `parseExact` accepts, giving every number as a string, as typed. */
export function parseNumbersAsText(text: string): Json {
  return JSON.parse(quoteNumbers(text, () => true));
}

export function parseOrUndefined(text: string): Json | undefined {
  try {
    refuseDeepText(text);
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The index just past the string that opens at `start`. */
function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let slashes = 0;
    while (text[quote - 1 - slashes] === '\\') slashes++;
    if (slashes % 2 === 0) return quote + 1;
  }
  return text.length;
}

/** Megabytes of brackets would exhaust memory inside `JSON.parse`, before their depth could be checked. */
function refuseDeepText(text: string): void {
  if (text.length < 1_000_000) return;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = endOfString(text, at) - 1;
    else if (character === ']' || character === '}') depth--;
    else if ((character === '[' || character === '{') && ++depth > LIMITS.nesting)
      throw new RangeError(TOO_DEEP);
  }
}

/** Also enforces the limit on nesting, since every later step would recurse as deeply. */
function holdsNumber(value: Json, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'number';
  if (depth > LIMITS.nesting) throw new RangeError(TOO_DEEP);
  let found = false;
  for (const child of Object.values(value)) found = holdsNumber(child, depth + 1) || found;
  return found;
}

function quoteNumbers(text: string, wanted: (number: string) => boolean): string {
  const token = /"|-?\d[\d.eE+-]*|NaN|-?Infinity/g;
  let result = '';
  let copied = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (match[0] === '"') token.lastIndex = endOfString(text, match.index);
    else if (/[NI]/.test(match[0]) || wanted(match[0])) {
      result += text.slice(copied, match.index) + (match[0] === 'NaN' ? 'null' : `"${match[0]}"`);
      copied = token.lastIndex;
    }
  }
  return result + text.slice(copied);
}

function isRounded(typed: string): boolean {
  const number = Number(typed);
  if (/^-?\d+$/.test(typed)) return !Number.isSafeInteger(number);
  const digits = (text: string): string => text.replace(/[eE].*|[-.]/g, '').replace(/^0+|0+$/g, '');
  return digits(typed) !== digits(String(number));
}
