/** The table of providers, and what the rest of Stint asks of a job's own. */

import { withoutDate } from '../core/prices.js';
import type { Brief } from '../schema/batch/brief.js';
import type { Effort } from '../schema/calls/effort.js';
import type { ProviderName, Target } from '../schema/calls/endpoint.js';
import { BUILTIN_ENDPOINT, EXTRACTIVE_MODEL } from '../schema/calls/endpoint.js';
import type { Price } from '../schema/calls/prices.js';
import type { Prompt } from '../schema/calls/prompt.js';
import type { Window } from '../schema/calls/window.js';
import type { Options } from '../schema/jobs/options.js';
import { anthropic } from './anthropic/index.js';
import { bedrock } from './bedrock/index.js';
import { openai } from './openai/index.js';
import type { Provider } from './provider.js';
import { vertex } from './vertex/index.js';

export const PROVIDERS: Record<ProviderName, Provider> = {
  anthropic,
  openai,
  bedrock,
  vertex,
};

export const DEFAULT_PROVIDER = 'anthropic';

export function providerOf({ provider = DEFAULT_PROVIDER }: Partial<Target>): Provider {
  return PROVIDERS[provider];
}

export function encode(target: Target, prompt: Prompt): Window {
  return providerOf(target).protocol.encode(prompt, target.endpoint);
}

/** The user's price, or else the list price. Null when it is unknown. A dated id costs what its model does. */
export function priceOf(terms: Partial<Target> & Pick<Options, 'prices'>, model: string): Price | null {
  if (model === EXTRACTIVE_MODEL) return { input: 0, output: 0 };
  const given = new Map(Object.entries(terms.prices ?? {}));
  return (
    given.get(model) ??
    given.get(withoutDate(model)) ??
    providerOf(terms).priceOf(model, terms.endpoint ?? '')
  );
}

/** The most records that may share a call: as many as were asked for, while the schema can still be enforced. */
export function packSize(brief: Brief, wanted: number): number {
  if (brief.endpoint === BUILTIN_ENDPOINT) return 1;
  // A schema that is over the limit alone is not enforced in any case.
  return Math.min(wanted, providerOf(brief).protocol.mostPacked(brief.schema) || wanted);
}

export function effortUsed(brief: Brief): Effort {
  return providerOf(brief).protocol.effortUsed(brief.model, brief.effort);
}
