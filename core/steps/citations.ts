/** A group's members as lines, and the ids by which an answer cites them. */
import type { StepRow } from '../../schema/batch/record.js';
import { sha256 } from '../hash.js';
import { clip } from '../text/clip.js';

export const CITE_RULE =
  'End each claim with the ids of the lines that support it, each in square brackets as it is shown. Use square brackets for nothing else, and never make up an id.';

/**
 * The record's own id, unless that is missing or cannot stand in brackets. Files may have the same ids, so those
 * of all but the first get a suffix. It must not change when rows are added.
 */
export function citationId({ id, source, text, fields }: StepRow, firstSource: string | undefined): string {
  const hash = (value: unknown): string => sha256(JSON.stringify(value)).toString('hex', 0, 4);
  if (id === null || !/^[\p{L}\p{N}][\p{L}\p{N}_.:/#@-]{0,39}$/u.test(id))
    return `r${hash([id, text, fields])}`;
  return source === firstSource ? id : `${id}@${hash(source).slice(0, 5)}`;
}

/** Splits a text at its citations. The even entries are the text between them, and the odd ones their contents. */
export function splitAtCitations(text: string): string[] {
  return text.split(/\[([^[\]\n]+)\]/);
}

/** One pair of brackets may hold several ids. */
export function idsIn(citation: string): string[] {
  return citation.split(/[,;\s]+/).filter(Boolean);
}

export function citedIn(text: string): string[] {
  return splitAtCitations(text).flatMap((part, at) => (at % 2 === 1 ? idsIn(part) : []));
}

export function memberIds(lines: string): string[] {
  return Array.from(lines.matchAll(/^\[([^\]\n]+)\] /gm), ([, id = '']) => id);
}

export function citationFault(texts: string[], allowed: string[]): string | null {
  const [cited, known] = [texts.flatMap(citedIn), new Set(allowed)];
  const unknown = cited.find((id) => !known.has(id));
  if (unknown !== undefined) return `the answer cites [${clip(unknown, 40)}], which is not a member's id`;
  return cited.length === 0 ? 'the answer cites no member; put ids in square brackets' : null;
}
