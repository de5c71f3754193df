// Every command imports this module, so whatever a running stack does not need is loaded on demand.

import { homeOf } from '../../core/environment/home.js';
import type { Finding } from '../../schema/finding.js';
import { type EnsureOptions, type StackInfo, sendRequest } from './control.js';
import { ensureStackWith, unsupervised, WORKER_ENTRY } from './ensure.js';

export type { EnsureOptions, StackInfo };

/** Starts whatever is not running. Resolves once all of it is ready and the worker holds the key. */
export function ensureStack(options: EnsureOptions): Promise<StackInfo> {
  return ensureStackWith(WORKER_ENTRY, options);
}

/** The running stack, or null. Starts nothing, waits for nothing, and does not reset the idle timer. */
export async function findStack(env: NodeJS.ProcessEnv): Promise<StackInfo | null> {
  return (await sendRequest(homeOf(env), { type: 'find' })) ?? unsupervised(env);
}

/** Stops the stack, or what a killed supervisor left of it. Says whether anything was running. */
export async function stopStack(env: NodeJS.ProcessEnv): Promise<boolean> {
  const { stopHome } = await import('./stop.js');
  return stopHome(homeOf(env));
}

/** For `stint doctor`: what the stack would run on. Starts and downloads nothing. */
export async function diagnoseStack(env: NodeJS.ProcessEnv): Promise<Finding[]> {
  const { diagnose } = await import('./diagnose.js');
  return diagnose(env);
}
