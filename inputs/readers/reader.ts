import type { ChatFile } from '../chats/formats.js';
import type { DocumentFormat } from '../documents/types.js';
import type { Unpacked } from '../files/unpack.js';
import type { Reading } from '../reading.js';
import type { Draft } from '../types.js';

/**
 * Recognises a format, or returns undefined so that the next reader is tried. It throws `Unreadable` for a file
 * that it recognises and refuses. Every command loads every reader, so import libraries with `await import`.
 */
export type Reader = (input: Candidate) => Promise<Content | undefined>;

/** A file whose format is not known yet. */
export interface Candidate extends Unpacked {
  extension: string;
  reading: Reading;
  /** Throws `Unreadable` for a binary or empty file. */
  decode(): Promise<DecodedText>;
}

export interface DecodedText {
  /** The first 256 KB or so, without leading white space. */
  head: string;
  /** Streams the whole text. It can be called any number of times. */
  text(): AsyncIterable<string>;
}

/** What a reader found. `format` is the name that the input report shows. */
export type Content = { format: string } & (
  | { kind: 'records'; drafts(): AsyncIterable<Draft[]>; singleObject?: boolean }
  | { kind: 'document'; format: DocumentFormat }
  | { kind: 'chat'; chat: ChatFile }
  /** Cowork's description of a task, which holds the title and no messages. */
  | { kind: 'task'; title: string | undefined }
  /** Codex's list of the names of its sessions, by their ids. */
  | { kind: 'titles'; titles: Map<string, string> }
);

export const HEAD_SIZE = 256 * 1024;

export const TABLE_EXTENSION = /^(jsonl?|ndjson|[ct]sv|xls[xb]?|parquet)$/;
export const PAGE_EXTENSION = /^(x?html?|shtml)$/;
export const WORD_EXTENSIONS = ['docx', 'docm', 'dotx'];
export const MARKDOWN_EXTENSIONS = ['md', 'markdown', 'mdx'];
export const TEXT_EXTENSIONS = ['txt', 'text', 'rst', ...MARKDOWN_EXTENSIONS];
export const CSV_EXTENSIONS = ['csv', 'tsv', 'tab'];
