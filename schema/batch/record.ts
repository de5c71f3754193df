import type { Json } from '../json.js';
import type { Attached, Question, TextRange } from './question.js';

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
  /** For a document of several pages: the offset in `text` at which each begins. One with no text begins where the next does. */
  pages?: number[];
  /** An image, or a PDF with pages that only a model that sees can read. `text` has what the other pages say. */
  attachment?: Attachment;
  /** Why the document could not be read, with its name and a remedy. Its `text` is empty. */
  error?: string;
}

/** An image or a PDF that is sent as itself. */
export interface Attachment {
  mediaType: string;
  bytes: Uint8Array;
  pages: number;
  /** For an image, in pixels. */
  width?: number;
  height?: number;
}

/** What a step works on: a record, or something derived from earlier rows. */
export interface StepRow extends Omit<InputRecord, 'error' | 'attachment'> {
  attached?: Attached;
  /** With `retrieve`: the parts of a long value that are sent. */
  retrieved?: TextRange[];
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
