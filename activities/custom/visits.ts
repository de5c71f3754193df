import { jobsWithWork } from '../../db/jobs.js';
import type { Turn } from '../../schema/steps.js';
import { stateOf } from '../agent/scene.js';
import { closeTools } from '../agent/workspace/index.js';
import type { Services } from '../services.js';

/**
 * The agent jobs for which a custom worker may hold MCP connections. An ordinary worker brings a job to rest,
 * and can close only its own, so this one must notice for itself.
 */
export class Visits {
  readonly #services: Services;
  readonly #jobs = new Set<string>();

  constructor(services: Services) {
    this.#services = services;
  }

  noting<Result>(step: (turn: Turn) => Promise<Result>): (turn: Turn) => Promise<Result> {
    return (turn) => step(turn).finally(() => this.#jobs.add(turn.jobId));
  }

  async leaveResting(): Promise<void> {
    if (this.#jobs.size === 0) return;
    const visited = [...this.#jobs];
    const going = await jobsWithWork(this.#services.ledger.db);
    await this.#leave(visited.filter((jobId) => !going.some(({ id }) => id === jobId)));
  }

  leaveAll(): Promise<void> {
    return this.#leave([...this.#jobs]);
  }

  async #leave(jobIds: string[]): Promise<void> {
    for (const jobId of jobIds) this.#jobs.delete(jobId);
    await Promise.all(jobIds.map((jobId) => closeTools({ state: stateOf(this.#services, jobId) })));
  }
}
