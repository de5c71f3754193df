/** What a job's options come to with its provider, and the options that the provider rules out. */

import { usageError } from '../core/errors.js';
import { requireLimitsOf } from '../core/jobs/kinds.js';
import type { Compiled } from '../core/steps/compile.js';
import { compileSteps, stepOptions } from '../core/steps/compile.js';
import { composeBrief } from '../core/templates/compose-brief.js';
import { unknownPrice } from '../core/text/money.js';
import { estimateTokens } from '../core/text/tokens.js';
import type { Brief } from '../schema/batch/brief.js';
import type { Target } from '../schema/calls/endpoint.js';
import type { Price } from '../schema/calls/prices.js';
import type { Options } from '../schema/jobs/options.js';
import type { JobKind } from '../schema/jobs/status.js';
import { priceOf, providerOf } from './index.js';

export function defaultModel(target: Partial<Target>, use: 'batch' | 'agent'): string {
  const model = providerOf(target).defaultModels?.[use];
  if (model !== undefined) return model;
  throw usageError(
    'no-model',
    `--provider ${target.provider} has no default model.`,
    'Name one with --model, or as `model` in the job file.',
  );
}

/** The job's steps, or null for a plain batch. */
export function stepsOf(options: Options, until?: string): Compiled | null {
  return compileSteps(options, { briefOf, agentTarget }, until);
}

function agentTarget(options: Options): Target & { model: string } {
  const {
    provider,
    model = defaultModel(options, 'agent'),
    endpoint = providerOf(options).defaultEndpoint({}) ?? '',
  } = options;
  return { provider, model, endpoint };
}

/** The brief of a plain batch, or of one step. */
export function briefOf(options: Options): Brief {
  const { model = defaultModel(options, 'batch'), endpoint = providerOf(options).defaultEndpoint({}) ?? '' } =
    options;
  const brief = withCachedLabels(composeBrief({ ...options, model, endpoint }));
  if (options.mode !== 'batch' || providerOf(brief).hasBatches) return brief;
  const message = `--provider ${options.provider} has no half-price batches, which --mode batch needs.`;
  throw usageError('no-message-batches', message, 'Use --mode realtime, or another provider.');
}

const MOST_LABEL_TOKENS_LAST = 64;

/** A long list goes in the cached prefix where that saves money. A small local model loses sight of it there. */
function withCachedLabels(brief: Brief): Brief {
  const isLong = estimateTokens(brief.labels?.join(', ') ?? '') > MOST_LABEL_TOKENS_LAST;
  return isLong && priceOf(brief, brief.model) !== null ? { ...brief, layout: 3 } : brief;
}

/** For a new job or revision. A fallback model that has no effort levels is asked without one. */
export function requireEffort(brief: Brief): void {
  if (brief.effort === 'none' || providerOf(brief).protocol.takesEffort(brief.model)) return;
  throw usageError(
    'bad-options',
    `${brief.model} has no effort levels.`,
    'Use --effort none, or a model that has them.',
  );
}

/** Every model that the job may call, with its price. */
export function modelsOf(options: Options): { model: string; price: Price | null }[] {
  const named = stepsOf(options)?.steps.filter(({ name }) => name !== null) ?? [
    { name: null, brief: briefOf(options) },
  ];
  return named.flatMap(({ name, brief }) => {
    const { fallbackModel = brief.model, prices } = stepOptions(options, name);
    return [brief.model, fallbackModel].map((model) => ({
      model,
      price: priceOf({ ...brief, prices }, model),
    }));
  });
}

/** Refuses a budget that could not be kept. */
export function requirePrices(options: Options): void {
  const models = modelsOf(options);
  if (typeof options.budget !== 'number') return;
  for (const { model, price } of models) {
    if (price !== null) continue;
    const { code, message, remedy } = unknownPrice(model);
    throw usageError(code, message, remedy);
  }
}

export function withLimits({ kind, options }: { kind: JobKind; options: Options }, limits: Options): Options {
  requireLimitsOf(kind, limits);
  const changed = { ...options, ...limits };
  requirePrices(changed);
  return changed;
}
