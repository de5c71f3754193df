const MB = 1024 * 1024;

/** docs/inputs.md states these; change both together. */
export const LIMITS = {
  /** Characters in one row, line or text file. */
  recordSize: 64 * MB,
  /** Characters in one conversation of a JSON export, or one line of a transcript, images included. */
  entrySize: 256 * MB,
  nesting: 200,
  archiveDepth: 5,
  archiveEntries: 1_000_000,
  /** A file on disk may unpack to `expansionFloor` bytes, plus `expansion` times its size. */
  expansion: 200,
  expansionFloor: 512 * MB,
  pipeSize: 32 * 1024 * MB,
  /** Bytes of a PDF, Word document, web page or image. */
  documentSize: 256 * MB,
  documentPages: 10_000,
  /** The process that parses a document may use this much memory, for `documentSeconds` plus `pageSeconds` a page. */
  documentMemory: 1536 * MB,
  documentSeconds: 60,
  pageSeconds: 1,
} as const;

export function megabytes(bytes: number): string {
  return `${Math.round(bytes / MB).toLocaleString('en-US')} MB`;
}
