import type { SearchAttributeUpdatePair } from '@temporalio/common';
import {
  CancellationScope,
  condition,
  proxyLocalActivities,
  setCurrentDetails,
  upsertSearchAttributes,
} from '@temporalio/workflow';
import {
  type AttributeName,
  type Attributes,
  type DashboardActivities,
  SEARCH_ATTRIBUTES,
  type View,
} from '../schema/temporal/dashboard.js';

/** Local, so that a view adds one event to the history and no task to a queue. */
const ledger = proxyLocalActivities<DashboardActivities>({
  startToCloseTimeout: '3 seconds',
  retry: { initialInterval: '1 second', maximumInterval: '30 seconds' },
  localRetryThreshold: '1 millisecond',
});

/** Keeps what the Temporal UI shows of a job up with the ledger, beside the job's steps and never in their way. */
export class Dashboard {
  #asked = 0;
  #shown: { view: View; asked: number } | null = null;

  constructor(jobId: string) {
    void CancellationScope.nonCancellable(() => this.#follow(jobId));
  }

  /** Has the ledger read again now. */
  invalidate(): void {
    this.#asked++;
  }

  /** Resolves once a view that was read after this call is on show. */
  async refresh(): Promise<View> {
    const asked = ++this.#asked;
    for (;;) {
      const shown = this.#shown;
      if (shown !== null && shown.asked >= asked) return shown.view;
      await condition(() => this.#shown !== shown);
    }
  }

  /** Keeps a run that is about to be continued out of searches by state. */
  retire(): void {
    if (this.#shown?.view.attributes.StintState) this.#upsert({ StintState: null });
  }

  async #follow(jobId: string): Promise<never> {
    for (;;) {
      const asked = this.#asked;
      const view = await ledger.refreshDashboard(jobId);
      setCurrentDetails(view.details);
      this.#upsert(view.attributes);
      this.#shown = { view, asked };
      const isStale = (): boolean => this.#asked > asked;
      if (view.freshSeconds === null) await condition(isStale);
      else if (!isStale()) await condition(isStale, view.freshSeconds * 1000, { summary: view.headline });
    }
  }

  #upsert(attributes: Attributes): void {
    const changes = (Object.keys(attributes) as AttributeName[])
      .filter((name) => attributes[name] !== this.#shown?.view.attributes[name])
      .map((name) => ({ key: { name, type: SEARCH_ATTRIBUTES[name] }, value: attributes[name] }));
    if (changes.length > 0) upsertSearchAttributes(changes as SearchAttributeUpdatePair[]);
  }
}
