/** Finds a worker for the steps that need custom code, or says in the job's status which code it waits for. */

import { phasesOf } from '../../core/agent/plan.js';
import { endpointId } from '../../core/endpoint.js';
import { sha256 } from '../../core/hash.js';
import { needsAmong, needsOfHooks } from '../../core/jobs/custom-code.js';
import { hasFolder, KINDS } from '../../core/jobs/kinds.js';
import { needsKeyAt } from '../../core/jobs/limits.js';
import { jobQueue } from '../../core/temporal/queues.js';
import { type CustomWorker, customWorkersUp } from '../../db/hosts/custom-workers.js';
import { type Job, setWaiting } from '../../db/jobs/jobs.js';
import type { Ledger } from '../../db/postgres/query.js';
import type { Plan } from '../../schema/agent/job-file.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Need, Route } from '../../schema/jobs/custom.js';
import type { Reason } from '../../schema/jobs/status.js';

/** What one worker must have. */
interface Demand {
  /** Run by the job's steps. */
  steps: Need[];
  /** They run beside the steps, which any worker can take if they need nothing else. */
  hooks: Need[];
  /** What else the steps need: a key for this endpoint, or to be on this host. */
  endpoint?: string;
  host?: string;
}

export function demandOfBatch(job: Job, brief?: Brief): Demand {
  return {
    steps: needsAmong('answer check', brief?.checks),
    hooks: hasFolder(KINDS[job.kind]) ? needsOfHooks(job.options.hooks) : [],
    endpoint: brief && needsKeyAt(job, brief) ? endpointId(brief) : undefined,
  };
}

export function demandOfAgent({ options, host }: Pick<Job, 'options' | 'host'>, plan: Plan): Demand {
  const phases = phasesOf(plan);
  const steps = [
    ...phases.flatMap(({ tools = plan.tools }) => needsAmong('tool', tools)),
    ...[plan, ...phases].flatMap(({ checks }) => needsAmong('workspace check', checks)),
  ];
  return { steps, hooks: needsOfHooks(options.hooks), host };
}

/** Workers with the same code and keys share a queue, and on one host a second, for its workspaces. */
export function customQueue(ledgerId: string, { code, endpoints }: CustomWorker, host?: string): string {
  const mark = sha256(JSON.stringify([code, endpoints])).toString('hex', 0, 6);
  return `${jobQueue(ledgerId)}-custom-${mark}${host === undefined ? '' : `-${host}`}`;
}

export async function findRoute(ledger: Ledger, demand: Demand): Promise<Route | { lacks: Reason }> {
  const { steps, hooks, endpoint, host } = demand;
  const needs = [...new Set([...steps, ...hooks])];
  if (needs.length === 0) return {};
  const all = await customWorkersUp(ledger.db);
  const able = all.filter(({ code }) => needs.every((need) => code.includes(need)));
  if (able.length > 0 && steps.length === 0) return {};
  const fit = able.find(
    (worker) =>
      (endpoint === undefined || worker.endpoints.includes(endpoint)) &&
      (host === undefined || worker.host === host),
  );
  if (fit !== undefined) return { customQueue: customQueue(ledger.id, fit, host) };

  const absent = needs.filter((need) => !all.some(({ code }) => code.includes(need)));
  const listed = (some: Need[]): string =>
    new Intl.ListFormat('en-GB').format(some.map((need) => `the ${need}`));
  const besides =
    host === undefined ? `holds a key for ${endpoint}` : `is on ${host}, which has the workspace`;
  const message =
    absent.length > 0
      ? `No worker has ${listed(absent)}.`
      : able.length === 0
        ? `No one worker has all of ${listed(needs)}.`
        : `No worker that has ${listed(needs)} ${besides}.`;
  const remedy = "Start one with the library's startWorker; the job then goes on by itself.";
  return { lacks: { code: 'missing-code', message, remedy } };
}

/** Null if the job must wait, which its status then says. */
export async function routeOrWait(ledger: Ledger, job: Job, demand: Demand): Promise<Route | null> {
  const first = await findRoute(ledger, demand);
  if (!('lacks' in first)) return first;
  await setWaiting(ledger.db, job.id, job.epoch, first.lacks);
  // A new worker wakes the jobs that wait. One that came just before this job was among them is seen now.
  const second = await findRoute(ledger, demand);
  if ('lacks' in second) return null;
  await setWaiting(ledger.db, job.id, job.epoch, null);
  return second;
}
