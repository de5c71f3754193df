import type { Settings } from '../core/environment/settings.js';
import type { Ledger } from '../db/postgres/query.js';
import type { Endpoints } from './calls/endpoints.js';
import type { Leases } from './calls/leases.js';
import type { CustomCode } from './custom/code.js';

/** What a worker passes to its activities. */
export interface Services {
  ledger: Ledger;
  settings: Settings;
  worker: string;
  /** STINT_HOME, which holds the snapshots of agents' workspaces. */
  home: string;
  endpoints: Endpoints;
  leases: Leases;
  /** Only in a worker that a program has started with its own code. */
  custom?: CustomCode;
  /** Aborted when the worker is shutting down: finish what is in flight and start nothing. */
  draining: AbortSignal;
}
