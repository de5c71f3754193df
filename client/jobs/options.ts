import { isDeepStrictEqual } from 'node:util';
import { usageError } from '../../core/errors.js';
import { normaliseEndpoint } from '../../providers/access.js';
import { type Access, EXTRACTIVE_MODEL } from '../../schema/calls/endpoint.js';
import { type Options, optionsSchema } from '../../schema/jobs/options.js';
import type { JobFile } from './job-file.js';

export function flagOf(option: string): string {
  return `--${option === 'rules' ? 'rule' : option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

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
export function mergeOptions(remembered: Remembered | undefined, given: Remembered, access: Access): Options {
  const before: Record<string, unknown> = remembered?.jobFile?.options ?? {};
  const now: Record<string, unknown> = given.jobFile?.options ?? before;
  const edited = Object.keys({ ...before, ...now }).filter(
    (key) => !isDeepStrictEqual(before[key], now[key]),
  );
  const layers: Options[] = [Object.fromEntries(edited.map((key) => [key, now[key]])), given.options];
  const options = defined(layers.reduce(overlay, remembered?.options ?? {}));
  return options.model === EXTRACTIVE_MODEL ? options : { endpoint: access.endpoint, ...options };
}

/** Labels and a schema each say what an answer is, so the later displaces the other. */
function overlay(under: Options, over: Options): Options {
  const displaced = over.labels || over.schema ? { labels: undefined, schema: undefined } : {};
  return { ...under, ...displaced, ...over };
}
