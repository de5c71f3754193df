import type { InputRecord } from '../schema/batch/record.js';

export interface InputOptions {
  textField?: string;
  idField?: string;
  sheet?: string;
  /** The encoding of text files that are not Unicode. Left out, it is detected. */
  encoding?: string;
  headerRows?: number;
  include?: string[];
  perPage?: boolean;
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
  files: FileReport[];
  /** Files that were not read, and why. */
  ignored: { source: string; reason: string }[];
  warnings: string[];
}

/** A record before it is given its index and source. */
export type Draft = Omit<InputRecord, 'index' | 'source'>;

/** Records from a program, in place of files. Each item is a string or an object. */
export interface Feed {
  /** Used as the records' `source`. */
  source: string;
  items: Iterable<unknown> | AsyncIterable<unknown>;
}
