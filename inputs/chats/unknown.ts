import type { Json } from '../../schema/json.js';
import type { Reading } from '../reading.js';

const TEXT_KEYS = /^(text|content|message|prompt|body|parts)$/;
const DEPTH = 8;

/** Counts and warns of an entry of a kind that Stint does not know, if it holds text. Returns whether it did. */
export function reportUnknown(reading: Reading, kind: string, entry: Json): boolean {
  if (!holdsText(entry, '', 0)) return false;
  const name = JSON.stringify(kind.slice(0, 40));
  reading.skip(`entries of the unknown kind ${name} that hold text`);
  reading.warn(
    `the text in entries of the unknown kind ${name} was left out. Check the export for what they say.`,
  );
  return true;
}

/** Ids, times and paths are strings too, but have no spaces. */
function holdsText(value: Json, key: string, depth: number): boolean {
  if (typeof value === 'string') return (TEXT_KEYS.test(key) ? /\S/ : /\p{L} \p{L}/u).test(value);
  if (typeof value !== 'object' || value === null || depth > DEPTH) return false;
  return Object.entries(value).some(([name, child]) =>
    holdsText(child, Array.isArray(value) ? key : name, depth + 1),
  );
}
