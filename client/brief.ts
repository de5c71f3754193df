import { z } from 'zod';
import { type Brief, DEFAULT_MODEL, SUMMARY_BRIEF } from '../schema/brief.js';
import {
  type Access,
  ANTHROPIC_ENDPOINT,
  BUILTIN_ENDPOINT,
  EXTRACTIVE_MODEL,
  normaliseEndpoint,
} from '../schema/endpoint.js';
import { type StintError, usageError } from '../schema/errors.js';
import { type Options, optionsSchema } from '../schema/options.js';

/** Checks options as a caller gave them, and drops those that were left out. */
export function parseOptions(given: unknown): Options {
  const { data, error } = optionsSchema.safeParse(given);
  if (error !== undefined) throw usageError('bad-options', z.prettifyError(error), 'Correct the option.');
  if (data.endpoint !== undefined) data.endpoint = normaliseEndpoint(data.endpoint, '--endpoint');
  return Object.fromEntries(Object.entries(data).filter(([, value]) => value !== undefined));
}

/** An option left out keeps its last value. The endpoint is pinned the first time that one is needed. */
export function mergeOptions(remembered: Options, given: Options, access: Access): Options {
  const options = { ...remembered, ...given };
  return options.model === EXTRACTIVE_MODEL ? options : { endpoint: access.endpoint, ...options };
}

export function briefOf(options: Options): Brief {
  const model = options.model ?? DEFAULT_MODEL;
  const endpoint = model === EXTRACTIVE_MODEL ? BUILTIN_ENDPOINT : (options.endpoint ?? ANTHROPIC_ENDPOINT);
  const base = options.prompt === undefined ? SUMMARY_BRIEF : { text: '', prompt: options.prompt, rules: [] };
  return { layout: 1, endpoint, model, ...base, rules: [...base.rules, ...(options.rules ?? [])] };
}

export function hasKeyFor(access: Access, endpoint: string): boolean {
  return access.key !== null && access.endpoint === endpoint;
}

/** Whether a job that a caller points at an endpoint is to wait for a key. A local server needs none. */
export function needsKey(access: Access, endpoint: string): boolean {
  return endpoint === ANTHROPIC_ENDPOINT || hasKeyFor(access, endpoint);
}

export function noKeyError(brief: Brief): StintError {
  const where = brief.endpoint === ANTHROPIC_ENDPOINT ? '' : ` and ANTHROPIC_BASE_URL to ${brief.endpoint}`;
  return usageError(
    'no-key',
    `There is no API key for ${brief.model} at ${brief.endpoint}.`,
    [
      'Choose one:',
      `  - set ANTHROPIC_API_KEY to your key${where}`,
      '  - use a local server with the Messages API: set ANTHROPIC_BASE_URL, and name its model with --model',
      '  - add --model extractive, the built-in summariser, which picks a sentence and needs no model',
    ].join('\n'),
  );
}
