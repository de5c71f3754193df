import { type StintError, usageError } from '../../core/errors.js';
import { limitsOf } from '../../core/jobs/limits.js';
import { briefTokens, SUMMARY_BRIEF } from '../../core/templates/brief.js';
import { estimateTokens } from '../../core/text/tokens.js';
import { DEFAULT_MODEL, hasEffort } from '../../providers/anthropic/models.js';
import type { Brief } from '../../schema/batch/brief.js';
import {
  type Access,
  ANTHROPIC_ENDPOINT,
  BUILTIN_ENDPOINT,
  EXTRACTIVE_MODEL,
} from '../../schema/calls/endpoint.js';
import type { Options } from '../../schema/jobs/options.js';

/** The least of a window that must be left for the record. */
const LEAST_ROOM = 300;

export function briefOf(options: Options): Brief {
  const { model = DEFAULT_MODEL, effort = 'none', schema = null, labels = null, checks = [] } = options;
  const endpoint = model === EXTRACTIVE_MODEL ? BUILTIN_ENDPOINT : (options.endpoint ?? ANTHROPIC_ENDPOINT);
  const { text, prompt, rules } = wordingOf(options);
  const brief: Brief = {
    layout: 1,
    endpoint,
    model,
    effort,
    text,
    prompt,
    rules: [...rules, ...(options.rules ?? [])],
    schema,
    labels,
    checks,
    ...(options.combine && { combine: options.combine }),
  };

  if (schema !== null && labels !== null) {
    throw usageError(
      'bad-options',
      'A job cannot have both labels and a schema.',
      'Put the labels in the schema as an enum.',
    );
  }
  if (labels !== null && options.combine === 'join')
    throw usageError(
      'bad-options',
      'A record has one label, so labels cannot be joined.',
      'Use --combine merge.',
    );
  if (model === EXTRACTIVE_MODEL && (schema ?? labels) !== null) {
    throw usageError(
      'bad-options',
      'The extractive model only picks sentences; it cannot give labels or JSON.',
      'Name another model with --model.',
    );
  }
  if (model === EXTRACTIVE_MODEL && options.mode === 'batch') {
    throw usageError(
      'bad-options',
      'The extractive model runs on this machine for free, so it has no batch mode.',
      'Use --mode realtime, or name another model with --model.',
    );
  }
  const fixed = briefTokens(brief) + estimateTokens(prompt);
  const budget = limitsOf(options).windowTokens;
  if (fixed + LEAST_ROOM > budget) {
    throw usageError(
      'brief-too-long',
      `The brief, prompt and rules take about ${fixed} of the window's ${budget} tokens, and are never trimmed.`,
      'Raise --window-tokens, or shorten them.',
    );
  }
  return brief;
}

/** For a new job or revision. A fallback model that has no effort levels is asked without one. */
export function requireEffort({ model = DEFAULT_MODEL, effort = 'none' }: Options): void {
  if (effort === 'none' || hasEffort(model)) return;
  const remedy = `Use --effort none, or a model that has them, such as ${DEFAULT_MODEL}.`;
  throw usageError('bad-options', `${model} has no effort levels.`, remedy);
}

/** With nothing said about the task, it is a one-line summary. */
function wordingOf({
  brief: text,
  prompt,
  schema,
  labels,
}: Options): Pick<Brief, 'text' | 'prompt' | 'rules'> {
  if ([text, prompt, schema, labels].every((said) => said === undefined)) return SUMMARY_BRIEF;
  const implied = labels
    ? 'Classify the record'
    : schema
      ? 'Extract the fields from the record'
      : 'Carry out your task on the record';
  return { text: text ?? '', prompt: prompt ?? `${implied}: {{ text }}`, rules: [] };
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
