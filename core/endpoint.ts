import type { Target } from '../schema/calls/endpoint.js';
import type { Options } from '../schema/jobs/options.js';

/** The key under which credentials and answers are stored. A gateway can serve two protocols at one address. */
export function endpointId({ provider = 'anthropic', endpoint }: Target): string {
  return provider === 'anthropic' ? endpoint : `${provider} ${endpoint}`;
}

/** For an agent, whose options pin its endpoint when it is submitted. */
export function targetOf({ provider, endpoint = '' }: Options): Target {
  return { provider, endpoint };
}
