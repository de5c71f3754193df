import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import type { Logger } from 'pino';
import { getJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import type { Metrics } from './metrics.js';

/** An activity's first argument is a job's id, or an order that holds one. */
function jobOf([first]: unknown[]): string | undefined {
  const id = typeof first === 'object' && first !== null && 'jobId' in first ? first.jobId : first;
  return typeof id === 'string' ? id : undefined;
}

/** Counts and logs every activity. Temporal's own log gives the cause of one that fails. */
export function watchSteps(log: Logger, metrics: Metrics): ActivityInterceptorsFactory {
  return ({ info: { activityType: step } }) => ({
    inbound: {
      async execute(input, next) {
        const started = performance.now();
        let outcome: 'ok' | 'failed' = 'failed';
        try {
          const result = await next(input);
          outcome = 'ok';
          return result;
        } finally {
          metrics.countStep(step, outcome);
          const milliseconds = Math.round(performance.now() - started);
          log.debug({ job: jobOf(input.args), step, outcome, milliseconds }, 'step ended');
        }
      },
    },
  });
}

/**
 * For a host's activities, with which every job starts and stops: logs each change of state that they find.
 * Of the reason only the code is logged, since an endpoint's message can quote a request.
 */
export function watchJobs(log: Logger, db: Db): ActivityInterceptorsFactory {
  const logged = new Map<string, string>();
  async function logChange(id: string): Promise<void> {
    const { kind, halted, runState, reason, settled } = await getJob(db, id);
    const state = halted ? 'halted' : runState;
    const level = halted || reason !== null ? 'warn' : 'info';
    if (logged.get(id) !== state) log[level]({ job: id, kind, state, reason: reason?.code }, `job ${state}`);
    if (settled) logged.delete(id);
    else logged.set(id, state);
  }
  return () => ({
    inbound: {
      execute: (input, next) =>
        next(input).finally(async () => {
          const id = jobOf(input.args);
          // A log line is not worth failing a step for.
          if (id !== undefined) await logChange(id).catch(() => {});
        }),
    },
  });
}
