/** What a job's options come to with its provider, and the options that the provider rules out. */

import { usageError } from '../core/errors.js';
import { requireLimitsOf } from '../core/jobs/kinds.js';
import { composeBrief } from '../core/templates/compose-brief.js';
import { unknownPrice } from '../core/text/money.js';
import type { Brief } from '../schema/batch/brief.js';
import type { Target } from '../schema/calls/endpoint.js';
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

export function briefOf(options: Options): Brief {
  const { model = defaultModel(options, 'batch'), endpoint = providerOf(options).defaultEndpoint({}) ?? '' } =
    options;
  const brief = composeBrief({ ...options, model, endpoint });
  if (options.mode !== 'batch' || providerOf(brief).hasBatches) return brief;
  const message = `--provider ${options.provider} has no half-price batches, which --mode batch needs.`;
  throw usageError('no-message-batches', message, 'Use --mode realtime, or another provider.');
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

/** Refuses a budget that could not be kept. */
export function requirePrices(options: Options): void {
  const brief = briefOf(options);
  if (typeof options.budget !== 'number') return;
  for (const model of [brief.model, options.fallbackModel]) {
    if (model === undefined || priceOf(options, model) !== null) continue;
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
