import { type StintError, usageError } from '../core/errors.js';

export const MB = 1024 * 1024;

/** docs/api.md states these; change both together. */
export const LIMITS = {
  /** Bytes of a JSON body, or of the `job` part of an upload. */
  json: 16 * MB,
  /** Levels of arrays and objects in it. */
  nesting: 100,
  files: 1000,
  /** Submissions that are read into the ledger at once. Each holds a connection, and the pool has ten. */
  submissions: 4,
  /** Milliseconds in which a request must arrive whole. */
  arrival: 3_600_000,
  /** Milliseconds in which the rest of one that was refused must arrive, before its connection is cut. */
  linger: 30_000,
  /** Milliseconds that requests get to finish once the server is told to stop. Docker waits ten seconds. */
  drain: 8000,
} as const;

export function tooLarge(what: string, bytes: number, remedy: string): StintError {
  return usageError('too-large', `${what} is over the limit of ${bytes / MB} MB.`, remedy);
}
