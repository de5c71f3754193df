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

/** A local activity, so that each refresh adds one history event and uses no task queue. */
const ledger = proxyLocalActivities<DashboardActivities>({
  startToCloseTimeout: '3 seconds',
  retry: { initialInterval: '1 second', maximumInterval: '30 seconds' },
  localRetryThreshold: '1 millisecond',
});

/** Keeps the job's details in the Temporal UI up to date. It runs alongside the job's steps and never blocks them. */
export class Dashboard {
  #asked = 0;
  #shown: { view: View; asked: number } | null = null;

  constructor(jobId: string) {
    void CancellationScope.nonCancellable(() => this.#follow(jobId));
  }

  /** Triggers a refresh without waiting for it. */
  invalidate(): void {
    this.#asked++;
  }

  /** Resolves once a view that was read after this call is displayed. */
  async refresh(): Promise<View> {
    const asked = ++this.#asked;
    for (;;) {
      const shown = this.#shown;
      if (shown !== null && shown.asked >= asked) return shown.view;
      await condition(() => this.#shown !== shown);
    }
  }

  /** Clears the state attribute before continue-as-new, so that searches by state do not find the old run. */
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
