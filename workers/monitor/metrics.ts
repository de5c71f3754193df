import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { type LedgerTotals, readTotals } from '../../db/jobs/totals.js';
import type { Db } from '../../db/postgres/query.js';
import type { Model } from '../../schema/calls/reply.js';
import { ifInTime } from './health.js';

const SECONDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300];

/** No label holds a job's id, since ids grow without bound. */
export class Metrics {
  readonly #db: Db;
  readonly #own = new Registry();
  #process: Registry | undefined;
  readonly #calls = new Counter({
    name: 'stint_calls_total',
    help: 'Real-time model calls that this worker has made.',
    labelNames: ['model', 'outcome'],
    registers: [this.#own],
  });
  readonly #inFlight = new Gauge({
    name: 'stint_calls_in_flight',
    help: 'Model calls that this worker is waiting for.',
    registers: [this.#own],
  });
  readonly #seconds = new Histogram({
    name: 'stint_call_duration_seconds',
    help: 'How long those calls took.',
    labelNames: ['model'],
    buckets: SECONDS,
    registers: [this.#own],
  });
  readonly #tokens = new Counter({
    name: 'stint_tokens_total',
    help: 'Tokens of those calls, as the endpoint reported them.',
    labelNames: ['model', 'type'],
    registers: [this.#own],
  });
  readonly #steps = new Counter({
    name: 'stint_steps_total',
    help: 'Activities that this worker has run.',
    labelNames: ['step', 'outcome'],
    registers: [this.#own],
  });

  constructor(db: Db) {
    this.#db = db;
  }

  counting(call: Model): Model {
    return async (window, seconds) => {
      const { model } = window;
      const stop = this.#seconds.startTimer({ model });
      this.#inFlight.inc();
      const reply = await call(window, seconds).finally(() => this.#inFlight.dec());
      stop();
      this.#calls.inc({ model, outcome: reply.kind });
      if (reply.kind === 'completion') {
        for (const [type, count] of Object.entries(reply.usage))
          this.#tokens.inc({ model, type: type.replace(/(?=[A-Z])/g, '_').toLowerCase() }, count);
      }
      return reply;
    };
  }

  countStep(step: string, outcome: 'ok' | 'failed'): void {
    this.#steps.inc({ step, outcome });
  }

  async text(): Promise<string> {
    if (this.#process === undefined) {
      // Its samplers run from now on, which a worker that nobody scrapes is spared.
      this.#process = new Registry();
      collectDefaultMetrics({ register: this.#process });
    }
    const totals = await ifInTime(readTotals(this.#db));
    return Registry.merge([this.#own, ledgerGauges(totals), this.#process]).metrics();
  }
}

/** Made afresh for each scrape, so that a figure which cannot be read is absent and never stale. */
function ledgerGauges(totals: LedgerTotals | null): Registry {
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `stint_ledger_${name}`, help, labelNames, registers: [registry] });
  gauge('up', 'Whether this worker could read the ledger.').set(totals === null ? 0 : 1);
  if (totals === null) return registry;
  const jobs = gauge('jobs', 'Jobs in each state.', 'state');
  for (const [state, count] of Object.entries(totals.jobs)) jobs.set({ state }, count);
  gauge('pending_records', 'Records that running or waiting jobs have yet to finish.').set(totals.pending);
  gauge('spend_dollars', 'What the jobs in the ledger have spent.').set(totals.dollars);
  gauge('workers', 'Workers that are up.').set(totals.workers);
  gauge('absent_hosts', 'Hosts that a job or a schedule needs, and that have no worker.').set(
    totals.absentHosts,
  );
  gauge('failing_schedules', 'Schedules whose last run failed.').set(totals.failingSchedules);
  return registry;
}
