import { z } from 'zod';

export const ENTRY_KINDS = ['done', 'closed', 'dropped', 'open'] as const;

export type EntryKind = (typeof ENTRY_KINDS)[number];

/** `hash` is the file's when the quote was found in it, and null if it was not. */
export type Evidence = { file: string; quote: string; hash: string | null } | { check: string };

export interface Entry {
  number: number;
  kind: EntryKind;
  text: string;
  /** For a question, the assumption that the agent goes on under. */
  reason: string | null;
  evidence: Evidence | null;
  /** Its evidence holds: the check passes, or the file has the quote. Granted and withdrawn only by code. */
  verified: boolean;
  /** An open entry that a person is asked to answer. */
  question: boolean;
  author: 'agent' | 'person';
  turn: number;
}

export const entryText = z.string().trim().min(1).max(600);

export const draftSchema = z.strictObject({
  kind: z.enum(ENTRY_KINDS),
  text: entryText,
  reason: entryText.optional().describe('Required for closed and dropped.'),
  replaces: z.array(z.string()).optional().describe('Ids of entries that this one supersedes.'),
  file: z.string().min(1).optional().describe('A file that holds `quote` word for word.'),
  quote: entryText.optional(),
  check: z.string().min(1).optional().describe('Evidence: the name of a check that passes.'),
});

export type Draft = z.infer<typeof draftSchema>;
