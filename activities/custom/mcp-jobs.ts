import { jobsWithWork } from '../../db/jobs/jobs.js';
import type { JobEpoch } from '../../schema/temporal/batch.js';
import { stateOf } from '../agent/context.js';
import { closeTools } from '../agent/workspace/index.js';
import type { Services } from '../services.js';

/**
 * The agent jobs for which a custom worker may hold MCP connections. A stopped job is cleaned up by an ordinary worker,
 * which cannot close this worker's connections, so this worker polls for stopped jobs.
 */
export class McpJobs {
  readonly #services: Services;
  readonly #jobs = new Set<string>();

  constructor(services: Services) {
    this.#services = services;
  }

  tracking<Result>(step: (order: JobEpoch) => Promise<Result>): (order: JobEpoch) => Promise<Result> {
    return (order) => step(order).finally(() => this.#jobs.add(order.jobId));
  }

  async closeStopped(): Promise<void> {
    if (this.#jobs.size === 0) return;
    const visited = [...this.#jobs];
    const going = await jobsWithWork(this.#services.ledger.db);
    await this.#close(visited.filter((jobId) => !going.some(({ id }) => id === jobId)));
  }

  closeAll(): Promise<void> {
    return this.#close([...this.#jobs]);
  }

  async #close(jobIds: string[]): Promise<void> {
    for (const jobId of jobIds) this.#jobs.delete(jobId);
    await Promise.all(jobIds.map((jobId) => closeTools({ state: stateOf(this.#services, jobId) })));
  }
}
