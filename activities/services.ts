import type { Ledger } from '../db/connection.js';
import type { Settings } from '../schema/settings.js';
import type { Shares } from './batch/share.js';
import type { CustomCode } from './custom/code.js';
import type { Endpoints } from './model/endpoints.js';

/** What a worker lends its activities. */
export interface Services {
  ledger: Ledger;
  settings: Settings;
  worker: string;
  /** STINT_HOME, which holds the snapshots of agents' workspaces. */
  home: string;
  endpoints: Endpoints;
  shares: Shares;
  /** Only in a worker that a program has started with its own code. */
  custom?: CustomCode;
  /** Aborted when the worker is shutting down: finish what is in flight and start nothing. */
  draining: AbortSignal;
}
