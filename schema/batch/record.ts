import type { Json } from '../json.js';

/** One unit of a batch's input. */
export interface InputRecord {
  /** Position in the whole input, from 0. */
  index: number;
  /** The record's own id, as typed. Ids may repeat. */
  id: string | null;
  /** The file it came from, relative to the folder or archive that was named; `/` separates its parts. */
  source: string;
  conversation: string | null;
  role: string | null;
  /** ISO 8601 for chat exports; otherwise as typed. */
  time: string | null;
  text: string;
  /** Every column of a row, in the file's order. For a chat message, what else the export knows of it. */
  fields: { [name: string]: Json };
  /** Set only for a message of a chat export. */
  chat: { format: string; title: string | null } | null;
}

/** A record with the messages that came before it, if the job shows those to the model. */
export type PlacedRecord = InputRecord & { context: string | null };
