import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { endpointId, targetOf } from '../../core/endpoint.js';
import { hasRecords, requireKind } from '../../core/jobs/kinds.js';
import type { Compiled } from '../../core/steps/compile.js';
import { withStoredLayout } from '../../core/templates/brief.js';
import { latestRevision, type Revision } from '../../db/batch/passes.js';
import type { Job } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import type { Feed, ReadProgress } from '../../inputs/index.js';
import { requireAccess } from '../../providers/access.js';
import { providerOf } from '../../providers/index.js';
import { briefOf, requireEffort, requirePrices, stepsOf } from '../../providers/terms.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Options } from '../../schema/jobs/options.js';
import { type Consent, requireConsent } from '../jobs/consent.js';
import { jobOfFolder } from '../jobs/find.js';
import { requireNoOutput } from '../jobs/folders.js';
import { type JobFile, readJobFile } from '../jobs/job-file.js';
import { mergeOptions } from '../jobs/options.js';
import { needsKey } from '../jobs/submit.js';
import type { Session } from '../session.js';
import type { FleetTerms } from './fleet.js';
import { fleetTerms } from './fleet.js';
import type { Spool } from './spool.js';

export interface Request {
  inputs: string[] | Feed;
  /** Read for the input `-`, in place of the process's own. */
  stdin?: NodeJS.ReadableStream;
  /** Gives up reading the input, and leaves nothing behind. */
  signal?: AbortSignal;
  /** The folder that the inputs are kept within, and those in it that are not read. */
  bounds?: { root: string; exclude: string[] };
  out: string;
  /** For a new job, whose folder is to be named after it. */
  id?: string;
  options: Options;
  jobFile: JobFile | null;
  /** Answer only this many records, in a job of their own that publishes nothing. */
  sample?: number;
  /** Only say what would be done. */
  estimate?: boolean;
  /** The last step to run. */
  until?: string;
  /** Let go of conversations whose export has gone. */
  prune?: boolean;
  dropCorrections?: boolean;
  /** Forget the options that the folder remembers. */
  reset?: boolean;

  consent?: Consent;
  /** Keeps what was read, for an order that may be submitted again. */
  spool?: Spool;
  onProgress?: (progress: ReadProgress) => void;
}

export interface Plan {
  /** The job that the folder names, which a sample only borrows from. */
  owner: Job | undefined;
  last: Revision | undefined;
  jobFile: JobFile | null;
  options: Options;
  /** That of the first step. */
  brief: Brief;
  /** Null for a plain batch. */
  compiled: Compiled | null;
  /** Whether the folder's job already sends to this endpoint, and whether calls there need a key. */
  isSameEndpoint: boolean;
  needsKey: boolean;
  fleet: FleetTerms;
}

export function optionsFor(
  { env }: Session,
  order: Request,
  owner: Job | undefined,
  jobFile: JobFile | null,
): Options {
  // What protects a person outlives a reset.
  const kept = {
    options: {
      provider: owner?.options.provider,
      endpoint: owner?.options.endpoint,
      stepEndpoints: owner?.options.stepEndpoints,
      budget: owner?.options.budget,
      workspace: owner?.options.workspace,
    },
    jobFile: null,
  };
  return mergeOptions(order.reset ? kept : owner, { options: order.options, jobFile }, env);
}

export async function planFor(session: Session, tx: Db, order: Request): Promise<Plan> {
  const { settings } = session;
  const owner = await jobOfFolder(tx, settings.host, order.out);
  if (owner === undefined) requireNoOutput(order.out);
  else requireKind(owner, hasRecords);
  const remembered = order.reset ? null : (owner?.jobFile ?? null);
  const jobFile =
    order.jobFile ?? (remembered && existsSync(remembered.path) ? readJobFile(remembered.path) : remembered);
  const given = await withStepEndpoints(session, tx, optionsFor(session, order, owner, jobFile));
  const compiled = stepsOf(given, order.until);
  const fleet = await fleetTerms(tx, order, given, compiled?.steps ?? []);
  const options = { ...given, ...fleet.options };
  const last = owner && (await latestRevision(tx, owner.id));
  for (const [at, step] of compiled?.steps.entries() ?? [])
    step.brief = withStoredLayout(step.brief, last?.steps[at]?.brief);
  const brief = compiled?.steps[0]?.brief ?? withStoredLayout(briefOf(options), last?.records.brief);
  requirePrices(options);
  for (const step of compiled?.steps ?? [{ brief }]) requireEffort(step.brief);
  const request = { host: settings.host, folder: order.out, options, flags: order.options };
  if (!order.estimate) await requireConsent(tx, { ...request, consent: order.consent });
  const target = compiled === null ? brief : targetOf(options);
  const isSameEndpoint = last?.steps.some((step) => endpointId(step.brief) === endpointId(target)) ?? false;
  const keyed = await needsKey(session, tx, target, isSameEndpoint ? owner : undefined);
  return { owner, last, jobFile, options, brief, compiled, isSameEndpoint, needsKey: keyed, fleet };
}

/** Pins the endpoint of each other provider that a step names, the first time that one does. */
async function withStepEndpoints(session: Session, tx: Db, options: Options): Promise<Options> {
  const stepEndpoints = { ...options.stepEndpoints };
  for (const { agent, provider = agent?.provider } of options.steps ?? []) {
    if (provider === undefined || providerOf({ provider }) === providerOf(options)) continue;
    const { endpoint } = stepEndpoints[provider] ?? requireAccess(session.env, provider);
    stepEndpoints[provider] = {
      endpoint,
      needsKey: await needsKey(session, tx, { provider, endpoint }, stepEndpoints[provider]),
    };
  }
  return Object.keys(stepEndpoints).length === 0 ? options : { ...options, stepEndpoints };
}

const SET_BY_STINT = [
  'endpoint',
  'defaultBudget',
  'stepEndpoints',
  'repository',
  'agentWindows',
  'path',
  'lastInput',
];

export function rememberedOf(order: Request, { options, jobFile }: Plan): Options & { job?: string } {
  const filed: Record<string, unknown> = jobFile?.options ?? {};
  const left = Object.entries(options).filter(
    ([name, value]) =>
      !SET_BY_STINT.includes(name) && !(name in order.options) && !isDeepStrictEqual(value, filed[name]),
  );
  return {
    ...(order.jobFile === null && jobFile !== null && { job: jobFile.path }),
    ...Object.fromEntries(left),
  };
}
