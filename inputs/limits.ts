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
} as const;

export function megabytes(bytes: number): string {
  return `${Math.round(bytes / MB).toLocaleString('en-US')} MB`;
}
