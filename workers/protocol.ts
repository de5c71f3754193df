import type { Access } from '../schema/calls/endpoint.js';
import type { ErrorKind } from '../schema/jobs/status.js';

/** What the supervisor tells its worker over Node's IPC channel. Keys travel this way and no other. */
export type ToWorker =
  /** Always first. `seat` is the same for every worker that one STINT_HOME ever runs. */
  | { type: 'start'; seat: string; keys: Access[] }
  /** Adds or replaces a key. The worker answers `key-set` with the same ticket once it is in use. */
  | { type: 'key'; ticket: number; key: Access }
  /** Postgres or Temporal was restarted, so running jobs must pass a checkpoint again. */
  | { type: 'recheck' };

export type FromWorker =
  /** The ledger is migrated and the task queues are being polled. */
  | { type: 'ready' }
  | { type: 'key-set'; ticket: number }
  /** Sent every second. `busy`: a job is running or waiting, or the worker cannot tell. */
  | { type: 'beat'; busy: boolean }
  /** The worker cannot start and is about to exit. */
  | { type: 'fatal'; kind: ErrorKind; code: string; message: string; remedy: string };
