/** Submitting from a terminal, where a person may have to agree first. */

import { Spool } from '../client/batch/spool.js';
import type { Consent } from '../client/jobs/consent.js';
import { ConsentNeeded } from '../client/jobs/consent.js';
import type { Quote } from '../client/jobs/submit.js';
import { usageError } from '../core/errors.js';
import { accessFrom, hasKeyFor, noKeyError } from '../providers/access.js';
import { providerOf } from '../providers/index.js';
import { EXTRACTIVE_MODEL } from '../schema/calls/endpoint.js';
import type { Options } from '../schema/jobs/options.js';
import type { JobKind } from '../schema/jobs/status.js';
import { findStack } from '../workers/stack/index.js';
import { holdInterrupt } from './interrupt.js';
import { note, plain } from './output.js';
import { startStack } from './services.js';
import { ask, hasTerminal, isYes } from './terminal.js';

const ASK_ABOVE_DOLLARS = 5;

/** What a person has agreed to so far, for the submission to hold itself to. */
interface Agreed<Submission> {
  consent: Consent;
  spool: Spool | undefined;
  confirm(submission: Submission): Promise<boolean>;
}

interface Submitting<Submission> {
  /** Ask nothing. */
  yes: boolean | undefined;
  detach: boolean | undefined;
  /** For a job that has an estimate. `show` returns false if the estimate is all that was wanted. */
  cost?: { quote(submission: Submission): Quote; show(submission: Submission): boolean; cheaper: string };
  submit(agreed: Agreed<Submission>): Promise<Submission | null>;
}

/**
 * Submits a job, asking first if its job file reaches outside the sandbox or it may cost much. The submission
 * is rolled back for each question and made again after it, so that no lock is held while a person thinks.
 */
export async function submitIfAgreed<Submission>(how: Submitting<Submission>): Promise<Submission | null> {
  const { yes, detach, cost } = how;
  const spool = cost && !yes && hasTerminal() ? new Spool() : undefined;
  let consent: Consent = [];
  let dollars = spool === undefined ? Number.POSITIVE_INFINITY : ASK_ABOVE_DOLLARS;
  let isShown = false;
  const costly: Quote[] = [];

  async function confirm(submission: Submission): Promise<boolean> {
    const quote = cost?.quote(submission);
    const isOver = quote !== undefined && dollarsAtStake(quote) > dollars;
    if ((!isShown || isOver) && cost?.show(submission) === false) return false;
    isShown = true;
    if (isOver) {
      costly.push(quote);
      return false;
    }
    // Not before now: a command that fails must not take the key from under a running job.
    await startStack('replace');
    // From here on the job may be running, so Ctrl-C is kept for the follower, which pauses it.
    if (!detach) holdInterrupt();
    return true;
  }

  try {
    for (;;) {
      try {
        const submission = await how.submit({ consent, spool, confirm });
        const quote = costly.pop();
        if (quote === undefined) return submission;
        if (!(await agreesToCost(quote, cost?.cheaper))) return null;
        dollars = dollarsAtStake(quote);
      } catch (error) {
        if (!(error instanceof ConsentNeeded)) throw error;
        await askConsent(error, yes);
        consent = error.permissions;
      }
    }
  } finally {
    await spool?.close();
  }
}

/** Spares a new user the start of the stack when nothing could be run on it. */
export async function requireKey(kind: JobKind, options: Options): Promise<void> {
  // Each step may have its own provider, so the submission decides.
  if (options.steps?.some((step) => step.provider ?? step.model ?? step.agent)) return;
  const { provider } = options;
  const access = accessFrom(process.env, provider);
  const target = { provider, endpoint: options.endpoint ?? access?.endpoint ?? '' };
  const isKeyless = providerOf(target).isHosted(target.endpoint) && !hasKeyFor(process.env, target);
  if (isKeyless && options.model !== EXTRACTIVE_MODEL && (await findStack(process.env)) === null)
    throw noKeyError(target, kind);
}

async function askConsent(needed: ConsentNeeded, yes: boolean | undefined): Promise<void> {
  const shown = plain(needed.message);
  if (yes) return note(`${shown}\nAllowed by --yes.`);
  const answer = await ask(`${shown}\nAllow that, now and in later runs? [y/N] `);
  if (answer === null) throw needed;
  if (!isYes(answer))
    throw usageError(
      needed.code,
      'That was not allowed, so nothing was run.',
      'Take it out of the job file.',
    );
}

function dollarsAtStake(quote: Quote): number {
  const { estimate, budget, isRunning, sameTerms } = quote;
  if (isRunning && sameTerms) return 0;
  // A local server has no price because it is free. A hosted model that is not in the table is not.
  const unpriced =
    providerOf(quote).isHosted(quote.endpoint) && estimate.calls > 0 ? Number.POSITIVE_INFINITY : 0;
  return Math.min(estimate.dollars ?? unpriced, budget ?? Number.POSITIVE_INFINITY);
}

async function agreesToCost(
  { estimate, isRunning, jobId }: Quote,
  cheaper: string | undefined,
): Promise<boolean> {
  const answer = await ask(
    `That ${estimate.dollars === null ? 'may be' : 'is'} over $${ASK_ABOVE_DOLLARS}. Go on? [y/N] `,
  );
  if (answer === null || isYes(answer)) return true;
  note(`Nothing was changed. ${cheaper}; --budget caps the spend.`);
  if (isRunning) note(`The job is still running as it was. To stop it: stint pause ${jobId}`);
  return false;
}
