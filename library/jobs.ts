/** A job's handle holds only its id. Everything else is read from the ledger, each time. */

import { decide, tell } from '../client/agent/guide.js';
import { evaluate } from '../client/eval/index.js';
import { destinationOf, exportJob } from '../client/export/index.js';
import { listRevisions } from '../client/export/revisions.js';
import * as control from '../client/jobs/control.js';
import { deleteJob } from '../client/jobs/delete.js';
import { findJob } from '../client/jobs/find.js';
import { setLimits } from '../client/jobs/limits.js';
import { pruneJob } from '../client/jobs/prune.js';
import { startRepair } from '../client/jobs/repair.js';
import { fleet, status, watch } from '../client/jobs/watch.js';
import { streamResults } from '../client/results/read.js';
import { messageOf, usageError } from '../core/errors.js';
import type { JobStatus, Result as Line } from '../schema/jobs/status.js';
import type { Link } from './link.js';
import { limitsFrom } from './orders.js';
import { parse, type Schema } from './schema.js';
import type { Abortable, AgentJob, BatchJob, Job, Result } from './types.js';

export function batchJob<Output>(link: Link, id: string, schema?: Schema<Output>): BatchJob<Output> {
  return {
    ...anyJob(link, id, 'batch'),
    kind: 'batch',
    results: ({ follow = true, signal: given, ...order } = {}) =>
      link.stream(async function* ({ session, signal }) {
        for await (const page of streamResults(session, id, {
          ...order,
          follow,
          signal,
          onWait: waitLogger(link),
        }))
          for (const line of page) yield await resultOf(line, order.step === undefined ? schema : undefined);
      }, given),
    retry: (limits = {}) =>
      link.use('replace', ({ session }) => control.retry(session, id, limitsFrom('batch', limits))),
    eval: ({ against, ...request }) =>
      link.use('offer', async ({ session }) => {
        const job = against?.job === undefined ? undefined : await findJob(session, against.job);
        return evaluate(session, id, { ...request, against: against && { ...against, job } });
      }),
    export: ({ signal: given, ...order }) =>
      link.use(
        'offer',
        ({ session, signal }) =>
          exportJob(session, id, {
            ...order,
            ...destinationOf(order),
            signal,
          }),
        given,
      ),
    fleet: () => link.use('offer', ({ session }) => fleet(session, id)),
    revisions: () => link.use('offer', ({ session }) => listRevisions(session, id)),
    prune: (options) => link.use('offer', ({ session }) => pruneJob(session, id, options)),
  };
}

export function agentJob(link: Link, id: string): AgentJob {
  async function settle(approved: boolean, call: string, reason?: string): Promise<void> {
    // Left out, it would mean whichever call is waiting.
    if (typeof call !== 'string')
      throw usageError('no-held-call', 'No call was named.', 'Give the id in status.agent.held.');
    await link.use('replace', ({ session }) => decide(session, id, { approved, call, reason }));
  }
  return {
    ...anyJob(link, id, 'agent'),
    kind: 'agent',
    approve: (call) => settle(true, call),
    deny: (call, reason) => settle(false, call, reason),
    tell: async (text) => void (await link.use('replace', ({ session }) => tell(session, id, text))),
  };
}

function anyJob(link: Link, id: string, kind: 'batch' | 'agent'): Job<object> {
  const changes = (options: Abortable = {}): AsyncGenerator<JobStatus, void> =>
    link.stream(async function* ({ session, signal }) {
      let last = '';
      for await (const update of watch(session, id, Number.POSITIVE_INFINITY, signal)) {
        const now = JSON.stringify(update.status);
        if (now !== last) yield update.status;
        last = now;
      }
    }, options.signal);

  return {
    id,
    status: () => link.use('offer', ({ session }) => status(session, id)),
    watch: changes,
    async wait(options) {
      const onWait = waitLogger(link);
      let last: JobStatus | undefined;
      for await (last of changes(options)) onWait(last);
      return last as JobStatus;
    },
    pause: () => link.use('offer', ({ session }) => control.pause(session, id)),
    resume: (limits = {}) =>
      link.use('replace', ({ session }) => control.resume(session, id, limitsFrom(kind, limits))),
    cancel: () => link.use('offer', ({ session }) => control.cancel(session, id)),
    set: (limits) =>
      link.use('offer', async ({ session }) => {
        limitsFrom(
          kind,
          Object.fromEntries(Object.entries(limits).map(([name, to]) => [name, to ?? undefined])),
        );
        await setLimits(session, id, limits);
      }),
    verify: () => link.use('offer', ({ session }) => control.verify(session, id)),
    repair: () =>
      link.use('replace', async ({ session }) => {
        await startRepair(session, id, false);
      }),
    delete: (options) =>
      link.use('offer', async ({ session }) => {
        for (const warning of (await deleteJob(session, id, options)).warnings) link.log(warning);
      }),
  };
}

/** A caller who is shown no statuses would otherwise wait in silence, for a worker that nobody has started. */
function waitLogger({ log }: Link): (status: JobStatus) => void {
  let said: string | undefined;
  return ({ id, state, reason }) => {
    if (state !== 'waiting' || reason === null || reason.code === said) return;
    said = reason.code;
    log(`Job ${id} is waiting. ${reason.message} ${reason.remedy}`);
  };
}

async function resultOf<Output>(line: Line, schema: Schema<Output> | undefined): Promise<Result<Output>> {
  if (
    schema === undefined ||
    line.status === 'failed' ||
    line.status === 'empty' ||
    line.status === 'skipped'
  )
    return line as Result<Output>;
  const parsed = await parse(schema, line.output).catch((error: unknown) => ({ error: messageOf(error) }));
  return 'error' in parsed
    ? { ...line, status: 'invalid', output: null, error: parsed.error }
    : { ...line, status: line.status, output: parsed.value, error: null };
}
