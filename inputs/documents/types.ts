import type { Attachment } from '../../schema/batch/record.js';

export type DocumentFormat = 'pdf' | 'docx' | 'html' | 'image';

/** The first and the last page of a range, from 1. */
export type PageRange = [first: number, last: number];

/** What a parser process is asked to do. */
export interface ParseRequest {
  parser: DocumentFormat | 'split';
  bytes: Uint8Array;
  perPage?: boolean;
  /** For a web page that is not Unicode. */
  encoding?: string;
  /** For `split`. */
  ranges?: PageRange[];
}

/** A whole document, or one of its pages. Each becomes a record. */
export interface Part {
  text: string;
  pages?: number[];
  /** With no `bytes`, the attachment is the file itself, which then need not be copied back or cached. */
  attachment?: Omit<Attachment, 'bytes'> & { bytes?: Uint8Array };
}

/** Why a document cannot be read. `what` completes "<source> is …". */
export interface Refusal {
  what: string;
  remedy: string;
}

export type ParseResult = { parts: Part[] } | { refusal: Refusal };

/** From a parser process. `rss` is the memory that it holds once it has a result. */
export type ParserMessage = 'ready' | 'page' | { result: ParseResult; rss: number };

/** `pageDone` earns the document more time, so a parser calls it after each page. */
export type Parser = (request: ParseRequest, pageDone: () => void) => Promise<Part[]>;
