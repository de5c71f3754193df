import type { InputRecord } from '../schema/batch/record.js';

export interface InputOptions {
  textField?: string;
  idField?: string;
  sheet?: string;
  /** The encoding of text files that are not Unicode. Left out, it is detected. */
  encoding?: string;
  /** CSV and xlsx: how many of the first rows that are not empty are the header. Left out, it is detected. */
  headerRows?: number;
  /** Globs. In a folder or archive only the files that match are read, source code and images too. */
  include?: string[];
  /** Documents: a record per page, not per file. */
  perPage?: boolean;
  /** The SQL whose rows are read from a `postgres://` input. */
  query?: string;
  skipBad?: boolean;
  /** Text and Markdown: a record per line, not per file. */
  perLine?: boolean;
  /** Chat exports: add tool calls and their results. */
  tools?: boolean;
  /** Chat exports: add subagents' messages. */
  subagents?: boolean;
  /** Chat exports: add the branches that were edited or retried away. */
  branches?: boolean;
  /** The template names columns and not `text`, so a table with no obvious text field has the text ''. */
  textOptional?: boolean;
  /** Absolute folders that are never read. */
  exclude?: string[];
  /** A real path. Inputs are relative to it, and nothing outside it is read, by a link or otherwise. */
  root?: string;
  /** Read for the input `-`. */
  stdin?: NodeJS.ReadableStream;
  /** A folder that keeps the text of parsed documents for the next reading. It is made when first needed. */
  cache?: string;
  /** Called after each document. */
  onProgress?: (progress: ReadProgress) => void;
}

export interface ReadProgress {
  done: number;
  total: number;
}

export interface FileReport {
  source: string;
  format: string;
  records: number;
  /** Chat exports only: the conversations in the file, blank ones and copies included. */
  conversations: number | null;
  textField: string | null;
  idField: string | null;
  /** Whether the text or id field was guessed. */
  guessed: boolean;
  skipped: { reason: string; count: number }[];
}

export interface InputReport {
  /** The size of the files on disk, known before the first record. Absent for a query or a feed. */
  bytes?: number;
  files: FileReport[];
  /** Files that were not read, and why. */
  ignored: { source: string; reason: string }[];
  warnings: string[];
}

/** A record before it is given its index and source. */
export type Draft = Omit<InputRecord, 'index' | 'source'>;

/** The parts of a draft that a text or a document lacks. */
export const UNLABELLED = { id: null, conversation: null, role: null, time: null, chat: null };

/** Records from a program, in place of files. Each item is a string or an object. */
export interface Feed {
  /** Used as the records' `source`. */
  source: string;
  items: Iterable<unknown> | AsyncIterable<unknown>;
}
