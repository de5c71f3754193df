/** The words in which the command and the MCP server describe hits. */
import type { Matched } from '../../schema/jobs/search.js';
import { clip } from '../text/clip.js';
import { oneLine } from '../text/markdown.js';

const LONGEST_LABEL = 100;

export const MATCHED_TEXT: Record<Matched, string> = {
  all: 'all words',
  some: 'some words',
  meaning: 'meaning only',
  neighbour: 'follows a match',
};

/** A title, a name or an id, short and on one line. */
export function label(text: string | null): string {
  return clip(oneLine(text ?? ''), LONGEST_LABEL);
}

export function timeLabel(time: string | null): string {
  return label(time?.replace(/^(\d{4}-\d\d-\d\d)T(\d\d:\d\d)[:.\d]*Z$/, '$1 $2 UTC') ?? null);
}

export function dotted(parts: string[]): string {
  return parts.filter(Boolean).join(' · ');
}

export function spellingsText(spellings: string[]): string {
  return `Nearest spellings: ${spellings.map(label).join(', ')}`;
}
