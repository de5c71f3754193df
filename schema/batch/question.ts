/** A value of the record, shown to the model as data under its own name. */
export interface Datum {
  name: string;
  value: string;
}

/** A prompt applied to one record: the instruction refers to the data, and holds none of it. */
export interface Question {
  instruction: string;
  data: Datum[];
  /** What came before the record, to help understand it. */
  context: string | null;
  /** Sent in place of the record's text. */
  attached?: Attached;
}

/** Offsets in a text, from its first character to just past its last. */
export type TextRange = [start: number, end: number];

/** An attachment as the ledger has it. */
export interface Attached {
  mediaType: string;
  /** Of the whole file, in hex. */
  hash: string;
  /** Runs of pages that each fit a window. An image, or a short PDF, is one. */
  parts: AttachedPart[];
}

export interface AttachedPart {
  /** The hash, in hex, of the block that holds it in base64. */
  block: string;
  /** What it is likely to take, and the most that it can. */
  tokens: number;
  mostTokens: number;
  /** The block, once it has been read for a call. */
  data?: string;
}
