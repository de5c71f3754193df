import type { Json } from '../json.js';
import type { Question } from './question.js';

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

/** What a step works on: a record, or something derived from earlier rows. */
export interface StepRow extends InputRecord {
  /** The messages that came before it, if the job shows those to the model. */
  context: string | null;
  derived?: Derived;
}

export interface Derived {
  /** The indexes of the rows of the step before that it came from. */
  from: number[];
  /** What templates see beside the record's columns: `item`, and each earlier answer under its step's name. */
  scope: Record<string, Json>;
  /** For a group: what is asked about it. The last datum stands for the row's text. */
  question?: Question;
  /** For a group whose members are cited: the source whose ids stand alone. */
  firstSource?: string;
}
