import { isDeepStrictEqual } from 'node:util';
import type { Env } from '../../core/environment/settings.js';
import { usageError } from '../../core/errors.js';
import { flagOf } from '../../core/jobs/limits.js';
import { ONLY_IN_A_STEP } from '../../core/steps/compile.js';
import { normaliseEndpoint, requireAccess } from '../../providers/access.js';
import { providerOf } from '../../providers/index.js';
import { EXTRACTIVE_MODEL } from '../../schema/calls/endpoint.js';
import { type Options, optionsSchema } from '../../schema/jobs/options.js';
import type { JobFile } from './job-file.js';

/** Checks options as a caller gave them, and drops those that were left out. */
export function parseOptions(given: unknown): Options {
  const { data, error } = optionsSchema.safeParse(given);
  if (error !== undefined) {
    const problems = error.issues.map((issue) => `${flagOf(String(issue.path[0]))}: ${issue.message}`);
    throw usageError('bad-options', problems.join('\n'), 'See --help.');
  }
  if (data.endpoint !== undefined) data.endpoint = normaliseEndpoint(data.endpoint, '--endpoint');
  return defined(data);
}

function defined(options: Options): Options {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

export interface Remembered {
  options: Options;
  jobFile: JobFile | null;
}

/**
 * The latest word on each option wins: what the folder remembers, then what has changed in the job file since
 * it was last read, then this call's own. The endpoint is pinned the first time that one is needed.
 */
export function mergeOptions(remembered: Remembered | undefined, given: Remembered, env: Env): Options {
  const before: Record<string, unknown> = remembered?.jobFile?.options ?? {};
  const now: Record<string, unknown> = given.jobFile?.options ?? before;
  const edited = Object.keys({ ...before, ...now }).filter(
    (key) => !isDeepStrictEqual(before[key], now[key]),
  );
  const layers: Options[] = [Object.fromEntries(edited.map((key) => [key, now[key]])), given.options];
  const merged = layers.reduce(overlay, remembered?.options ?? {});
  // An endpoint and a model belong to their provider, so a job that changes provider chooses them anew.
  const isMoved = providerOf(merged) !== providerOf(remembered?.options ?? merged);
  const { endpoint, model = now.model as string | undefined } = given.options;
  const options = defined(isMoved ? { ...merged, endpoint, model } : merged);
  if (options.model === EXTRACTIVE_MODEL && options.steps === undefined) return options;
  return { endpoint: options.endpoint ?? requireAccess(env, options.provider).endpoint, ...options };
}

/** Labels, a schema and steps each say what an answer is, so the later displaces the others. */
function overlay(under: Options, over: Options): Options {
  const displaced = over.steps
    ? Object.fromEntries(ONLY_IN_A_STEP.map((key) => [key, undefined]))
    : over.labels || over.schema
      ? { labels: undefined, schema: undefined }
      : {};
  return { ...under, ...displaced, ...over };
}
