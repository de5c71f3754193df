import { openSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { isatty, ReadStream, WriteStream } from 'node:tty';
import { Spool } from '../client/batch/spool.js';
import type { Quote } from '../client/batch/submit.js';
import { ANTHROPIC_ENDPOINT } from '../schema/calls/endpoint.js';
import { note } from './output.js';

const ASK_ABOVE_DOLLARS = 5;

interface Submitting<Q extends Quote> {
  /** Ask nothing. */
  yes: boolean | undefined;
  /** What the person could do instead. */
  cheaper: string;
  /** Shows what would be done. False if that is all that was wanted. */
  show(quote: Q): boolean;
  /** Called once the job is certain to be stored. */
  prepare(): Promise<void>;
  submit(confirm: (quote: Q) => Promise<boolean>, spool: Spool | undefined): Promise<Q | null>;
}

/**
 * Submits a job, and in a terminal asks first if it may cost much. The submission is rolled back for the question
 * and made again after it, so that no lock is held for as long as a person takes.
 */
export async function submitIfAgreed<Q extends Quote>(how: Submitting<Q>): Promise<Q | null> {
  const spool = !how.yes && hasTerminal() ? new Spool() : undefined;
  let agreed = spool === undefined ? Number.POSITIVE_INFINITY : ASK_ABOVE_DOLLARS;
  const costly: Q[] = [];
  async function confirm(quote: Q): Promise<boolean> {
    const isOver = dollarsAtStake(quote) > agreed;
    if ((costly.length === 0 || isOver) && !how.show(quote)) return false;
    if (isOver) costly.push(quote);
    else await how.prepare();
    return !isOver;
  }
  try {
    for (let round = 0; ; round++) {
      const submission = await how.submit(confirm, spool);
      const quote = costly[round];
      if (quote === undefined) return submission;
      if (!(await agrees(quote, how.cheaper))) return null;
      agreed = dollarsAtStake(quote);
    }
  } finally {
    await spool?.close();
  }
}

function dollarsAtStake({ estimate, budget, endpoint, isRunning, sameTerms }: Quote): number {
  if (isRunning && sameTerms) return 0;
  // A local server has no price because it is free; a new model of Anthropic's is not.
  const unpriced = endpoint === ANTHROPIC_ENDPOINT && estimate.calls > 0 ? Number.POSITIVE_INFINITY : 0;
  return Math.min(estimate.dollars ?? unpriced, budget ?? Number.POSITIVE_INFINITY);
}

async function agrees({ estimate, isRunning, jobId }: Quote, cheaper: string): Promise<boolean> {
  const answer = await ask(
    `That ${estimate.dollars === null ? 'may be' : 'is'} over $${ASK_ABOVE_DOLLARS}. Go on? [y/N] `,
  );
  if (answer === null || isYes(answer)) return true;
  note(`Nothing was changed. ${cheaper}; --budget caps the spend.`);
  if (isRunning) note(`The job is still running as it was. To stop it: stint pause ${jobId}`);
  return false;
}

/** Either may be redirected, as by `2>&1 | tee`, while a person is still there. */
function hasTerminal(): boolean {
  return isatty(0) || isatty(2);
}

export function isYes(answer: string): boolean {
  return /^y(es)?$/i.test(answer.trim());
}

/** Null if there is no terminal. Stdin may be the input and stderr a pipe, so the terminal is opened by name. */
export async function ask(question: string): Promise<string | null> {
  if (!hasTerminal()) return null;
  let input: ReadStream;
  let output: WriteStream;
  try {
    input = new ReadStream(openSync('/dev/tty', 'r'));
    output = new WriteStream(openSync('/dev/tty', 'w'));
  } catch {
    return null;
  }
  const terminal = createInterface({ input, output });
  const closed = new Promise<string>((done) => terminal.on('close', () => done('')));
  const answer = await Promise.race([terminal.question(question).catch(() => ''), closed]);
  terminal.close();
  input.destroy();
  output.destroy();
  return answer;
}
