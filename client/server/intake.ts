import { join } from 'node:path';
import { StintError, usageError } from '../../core/errors.js';
import { sha256 } from '../../core/hash.js';
import { jobAt, newJobId } from '../../db/jobs/jobs.js';
import type { BatchEstimate } from '../../schema/batch/summaries.js';
import type { BatchSettings, JobRequest } from '../../schema/http/requests.js';
import { submitAgent } from '../agent/submit.js';
import type { Submission } from '../batch/submit.js';
import { batchEstimate, type Order, submitBatch } from '../batch/submit.js';
import { canonical } from '../jobs/folders.js';
import { parseOptions } from '../jobs/options.js';
import type { Session } from '../session.js';
import type { ServerAccess } from './access.js';
import { once, type Started } from './idempotency.js';

/** A file that has arrived whole. */
export interface Upload {
  name: string;
  path: string;
  digest: string;
}

/** `revises`: the job that is to have this input and brief from now on. `estimate`: only say what it would cost. */
export interface Purpose {
  revises?: string;
  estimate?: boolean;
}

export type Request = (JobRequest | (BatchSettings & { uploads: Upload[] })) & Purpose;

export type Admission = Started & { isRepeat: boolean; estimate?: BatchEstimate };

/** With a key, a repeat of the request starts nothing, and returns the job that the first one started. */
export async function admit(
  session: Session,
  serverAccess: ServerAccess,
  request: Request,
  key: string | undefined,
): Promise<Admission> {
  const start = (within: Session): Promise<Started> =>
    'agent' in request
      ? startAgent(within, serverAccess, request.agent)
      : startBatch(within, serverAccess, request);
  if (key === undefined) return { ...(await start(session)), isRepeat: false };
  const uploads =
    'uploads' in request ? request.uploads.map(({ name, digest }) => [name, digest]) : undefined;
  return once(session, { key, digest: sha256(JSON.stringify({ ...request, uploads })) }, start);
}

type BatchRequest = Exclude<Request, { agent: string }>;

async function startBatch(
  session: Session,
  serverAccess: ServerAccess,
  request: BatchRequest,
): Promise<Omit<Admission, 'isRepeat'>> {
  const { settings, ...source } = sourceOf(request, serverAccess);
  const { kind: _kind, input, limits, revises, estimate, sample, until, ...asking } = settings;
  const id = revises ?? newJobId();
  const out = join(serverAccess.out, id);
  // Any other job may have settings that a caller is not to change, such as a command to run.
  if (
    revises !== undefined &&
    (await jobAt(session.ledger.db, session.settings.host, canonical(out)))?.id !== id
  )
    throw usageError(
      'wrong-kind',
      `Job ${id} is not a batch that this server started.`,
      'Revise it as it was submitted.',
    );
  let submission: Submission | undefined;
  await submitBatch(session, {
    ...source,
    ...(revises === undefined ? { id } : { reset: true }),
    out,
    estimate,
    sample,
    until,
    async confirm(seen) {
      submission = seen;
      return true;
    },
    options: parseOptions({ ...asking, ...input, ...limits }),
    jobFile: null,
  });
  if (submission === undefined) throw new Error('A confirmed order started nothing.');
  const { report, warnings } = submission;
  const ignored = report.ignored.map(({ source, reason }) => `${source} was not read: ${reason}.`);
  const skipped = report.files.flatMap(({ source, skipped }) =>
    skipped.map(({ reason, count }) => `${source}: skipped ${count} (${reason}).`),
  );
  return {
    jobId: submission.jobId,
    warnings: [...report.warnings, ...warnings, ...atMost(20, [...ignored, ...skipped])],
    ...(estimate && { estimate: batchEstimate(submission) }),
  };
}

function atMost(most: number, lines: string[]): string[] {
  return lines.length <= most
    ? lines
    : [...lines.slice(0, most), `And ${lines.length - most} more like these.`];
}

function sourceOf(
  request: BatchRequest,
  { root, out }: ServerAccess,
): Pick<Order, 'inputs' | 'bounds'> & { settings: BatchSettings & Purpose } {
  if ('records' in request) {
    const { records, ...settings } = request;
    return { inputs: { source: 'records', items: records }, settings };
  }
  if ('uploads' in request) {
    const { uploads, ...settings } = request;
    return { inputs: uploads.map(({ path }) => path), settings };
  }
  if (root === null) {
    throw usageError(
      'no-root',
      'This server does not accept file paths as input.',
      'Upload the files, or have the operator start it with --root.',
    );
  }
  const { paths, ...settings } = request;
  return { inputs: paths, bounds: { root, exclude: [out] }, settings };
}

async function startAgent(session: Session, { agents }: ServerAccess, name: string): Promise<Started> {
  const agent = agents.get(name);
  if (agent === undefined) {
    throw usageError(
      'unknown-agent',
      `No agent is registered as ${JSON.stringify(name)}.`,
      agents.size === 0
        ? 'The operator registers agents by starting the server with --agents.'
        : `Name one of: ${[...agents.keys()].join(', ')}.`,
    );
  }
  try {
    return await submitAgent(session, { ...agent, options: {}, anew: true });
  } catch (error) {
    if (!(error instanceof StintError) || error.code !== 'workspace-taken') throw error;
    throw usageError(error.code, error.message, 'Wait for that job to end, or cancel it.', error);
  }
}
