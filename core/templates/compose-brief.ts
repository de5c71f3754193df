import type { Brief } from '../../schema/batch/brief.js';
import type { Target } from '../../schema/calls/endpoint.js';
import { BUILTIN_ENDPOINT, EXTRACTIVE_MODEL } from '../../schema/calls/endpoint.js';
import type { Options } from '../../schema/jobs/options.js';
import { usageError } from '../errors.js';
import { limitsOf } from '../jobs/limits.js';
import { labelsOf } from '../steps/labels.js';
import { estimateTokens } from '../text/tokens.js';
import { briefTokens, SUMMARY_BRIEF } from './brief.js';
import { retrievalOf } from './retrieve.js';

/** The least of a window that must be left for the record. */
const LEAST_ROOM = 300;

export function composeBrief(options: Options & Target & { model: string }): Brief {
  const { model, effort = 'none', schema = null, checks = [] } = options;
  const { labels, descriptions } = labelsOf(options.labels);
  const { provider = 'anthropic', endpoint } =
    model === EXTRACTIVE_MODEL ? { endpoint: BUILTIN_ENDPOINT } : options;
  const { text, prompt, rules } = wordingOf(options);
  const brief: Brief = {
    layout: options.labels === undefined ? 1 : 2,
    ...(provider !== 'anthropic' && { provider }),
    endpoint,
    model,
    effort,
    text,
    prompt,
    rules: [...rules, ...(options.rules ?? [])],
    schema,
    labels,
    checks,
    ...(descriptions && { descriptions }),
    ...(options.combine && { combine: options.combine }),
    ...(options.retrieve && { retrieve: retrievalOf(options.retrieve) }),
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
