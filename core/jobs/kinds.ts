/**
 * The kinds of job. A new kind is a name in `JOB_KINDS` and a row here. The compiler then lists the other
 * tables that need a row: each is a `Record<JobKind, …>`.
 */
import type { z } from 'zod';
import { agentJobLimitsSchema } from '../../schema/agent/job-file.js';
import { limitsSchema } from '../../schema/jobs/limits.js';
import { probeLimitsSchema } from '../../schema/jobs/options.js';
import type { JobKind } from '../../schema/jobs/status.js';
import { JOB_KINDS } from '../../schema/jobs/status.js';
import type { ControlName, WorkflowType } from '../../schema/temporal/dashboard.js';
import { usageError } from '../errors.js';
import { flagOf } from './limits.js';

export interface KindTraits {
  noun: string;
  workflow: WorkflowType;
  /** What the job writes to. With none, it needs no checkpoints and runs on any host. */
  folder: 'output folder' | 'workspace' | null;
  /** What its work is counted in. Records and trials are rows of a pass; turns are an agent's. */
  unit: 'record' | 'trial' | 'turn';
  /** A trial run that its owner watches. It sends no notifications, and is run again instead of retried or repaired. */
  isPreview: boolean;
  limits: z.ZodObject;
  controls: ControlName[];
}

const ALWAYS: ControlName[] = ['pause', 'cancel', 'resume'];

export const KINDS: Record<JobKind, KindTraits> = {
  batch: {
    noun: 'a batch',
    workflow: 'batch',
    folder: 'output folder',
    unit: 'record',
    isPreview: false,
    limits: limitsSchema,
    controls: [...ALWAYS, 'retry', 'repair'],
  },
  sample: {
    noun: 'a sample',
    workflow: 'batch',
    folder: null,
    unit: 'record',
    isPreview: true,
    limits: limitsSchema,
    controls: ALWAYS,
  },
  question: {
    noun: 'a question',
    workflow: 'batch',
    folder: null,
    unit: 'record',
    isPreview: true,
    limits: limitsSchema,
    controls: ALWAYS,
  },
  probe: {
    noun: 'a probe',
    workflow: 'batch',
    folder: null,
    unit: 'trial',
    isPreview: false,
    limits: probeLimitsSchema,
    controls: [...ALWAYS, 'retry'],
  },
  agent: {
    noun: 'an agent job',
    workflow: 'agent',
    folder: 'workspace',
    unit: 'turn',
    isPreview: false,
    limits: agentJobLimitsSchema,
    controls: [...ALWAYS, 'repair', 'accept', 'revert', 'approve', 'deny'],
  },
};

export function kindsWhere(test: (traits: KindTraits) => boolean): JobKind[] {
  return JOB_KINDS.filter((kind) => test(KINDS[kind]));
}

type Named = { id: string; kind: JobKind };

/** Refuses a job that a command is not for. */
export function requireKind<Job extends Named>(job: Job, isFor: (traits: KindTraits) => boolean): Job {
  const traits = KINDS[job.kind];
  if (isFor(traits)) return job;
  const wanted = kindsWhere((each) => isFor(each) && !each.isPreview).map((kind) => KINDS[kind].noun);
  const message = `Job ${job.id} is ${traits.noun}, and this is for ${wanted.join(' or ')}.`;
  if (traits.isPreview && isFor(KINDS.batch))
    throw usageError(
      'sample',
      `Job ${job.id} is ${traits.noun}, which has no files.`,
      'Run it again: only what failed is sent.',
    );
  throw usageError(
    'wrong-kind',
    message,
    `\`stint status ${job.id}\` shows the job, and \`stint --help\` the commands for it.`,
  );
}

export const hasRecords = ({ unit }: KindTraits): boolean => unit === 'record';
export const hasWorkspace = ({ folder }: KindTraits): boolean => folder === 'workspace';
export const hasFolder = ({ folder }: KindTraits): boolean => folder !== null;

/** A question's record only repeats passages of other jobs. */
export const isSearched = (traits: KindTraits): boolean => hasRecords(traits) && traits !== KINDS.question;

/** A sample has records too, but no results.jsonl. */
export const hasResults = (traits: KindTraits): boolean => hasRecords(traits) && hasFolder(traits);

export function isLimitOf(kind: JobKind, name: string): boolean {
  return name in KINDS[kind].limits.shape;
}

/** Refuses a limit that only another kind of job has. */
export function requireLimitsOf(kind: JobKind, given: object): void {
  const [name] =
    Object.entries(given).find(
      ([key, value]) =>
        value !== undefined && !isLimitOf(kind, key) && JOB_KINDS.some((other) => isLimitOf(other, key)),
    ) ?? [];
  if (name === undefined) return;
  throw usageError(
    'bad-options',
    `${flagOf(name)} is not a limit of ${KINDS[kind].noun}.`,
    "`stint set <job>` lists the job's limits.",
  );
}
