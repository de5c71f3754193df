import type { Draft, Entry, EntryKind } from '../../schema/agent/note.js';
import { ENTRY_KINDS } from '../../schema/agent/note.js';
import { clip } from '../text/clip.js';
import { oneLine } from '../text/markdown.js';
import { estimateTokens } from '../text/tokens.js';

export function idOf({ number }: { number: number }): string {
  return `n${number}`;
}

/** Why a draft cannot be added to the note, or null if it can. */
export function rejectionReason(draft: Draft, live: Entry[], author: Entry['author']): string | null {
  if (needsReason(draft) && draft.reason === undefined) return `a ${draft.kind} entry needs a reason`;
  if ((draft.file === undefined) !== (draft.quote === undefined)) return 'give file and quote together';
  for (const id of draft.replaces ?? []) {
    const old = live.find((entry) => idOf(entry) === id);
    if (old === undefined) return `the note has no entry ${id}`;
    if (author === 'person' || !needsReason(old)) continue;
    if (old.author === 'person') return `${id} is a person's decision, and only a person can replace it`;
    if (draft.reason === undefined) return `replacing the ${old.kind} entry ${id} needs a reason`;
  }
  return null;
}

function needsReason({ kind }: { kind: EntryKind }): boolean {
  return kind === 'closed' || kind === 'dropped';
}

/** Only a check verifies an entry. A quote shows what a file says, but not that any work was done. */
export function isVerified({ verified, evidence }: Pick<Entry, 'verified' | 'evidence'>): boolean {
  return verified && evidence !== null && 'check' in evidence;
}

const QUOTE_CHARACTERS = 80;

export function verificationLabel({ verified, evidence, author }: Entry): string {
  if (!verified || evidence === null) return author === 'person' ? 'remembered, from a person' : 'remembered';
  if ('check' in evidence) return `verified: check ${evidence.check}`;
  return `remembered, quoting ${evidence.file}: ${JSON.stringify(clip(evidence.quote, QUOTE_CHARACTERS))}`;
}

export function entryLine(entry: Entry): string {
  const { reason, question } = entry;
  const why = reason === null ? '' : ` | ${question ? 'assuming' : 'why'}: ${reason}`;
  return oneLine(
    `${idOf(entry)} [${verificationLabel(entry)}] ${question ? 'Question: ' : ''}${entry.text}${why}`,
  );
}

interface FittedNote {
  text: string;
  shown: Entry[];
  /** False when closed, dropped and open entries alone are over the size. */
  fits: boolean;
}

const HEADINGS = { done: 'Done', closed: 'Closed', dropped: 'Dropped', open: 'Open' };
const FRAMING_TOKENS = 40;
/** Applies however much room there is, since the restart test asks about each of them in every stint. */
const MOST_DONE = 30;

/** Fits the live entries into `tokens` by leaving out done entries, oldest first. Other kinds are always shown. */
export function fitNote(live: Entry[], tokens: number): FittedNote {
  const cost = (entry: Entry): number => estimateTokens(`${entryLine(entry)}\n`);
  const kept = live.filter((entry) => entry.kind !== 'done');
  let room = kept.reduce((left, entry) => left - cost(entry), tokens - FRAMING_TOKENS);
  const fits = room >= 0;
  const recent = new Set<Entry>();
  for (const entry of live.filter(({ kind }) => kind === 'done').reverse()) {
    room -= cost(entry);
    if (room < 0 || recent.size === MOST_DONE) break;
    recent.add(entry);
  }
  const shown = live.filter((entry) => entry.kind !== 'done' || recent.has(entry));
  return { text: noteText(shown, live.length - shown.length), shown, fits };
}

export function noteText(entries: Entry[], omitted = 0): string {
  const sections = ENTRY_KINDS.flatMap((kind) => {
    const lines = entries.filter((entry) => entry.kind === kind).map(entryLine);
    if (kind === 'done' && omitted > 0) lines.unshift(`(${omitted} earlier entries: output handle "note")`);
    return lines.length === 0 ? [] : [`${HEADINGS[kind]}:`, ...lines];
  });
  return sections.join('\n') || 'The note is empty.';
}
