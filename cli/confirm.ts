import { openSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { ReadStream } from 'node:tty';
import type { Quote } from '../client/submit.js';
import { ANTHROPIC_ENDPOINT } from '../schema/endpoint.js';
import { note } from './output.js';

const ASK_ABOVE_DOLLARS = 5;

/** In a terminal, asks before a run that may cost much. Without one nothing prompts. */
export async function confirmCost(
  quote: Quote,
  cheaper = '--sample 20 tries a few records',
): Promise<boolean> {
  const { estimate, budget, endpoint, isRunning, sameTerms, jobId } = quote;
  // A local server has no price because it is free; a new model of Anthropic's is not.
  const dollars =
    estimate.dollars ??
    (endpoint === ANTHROPIC_ENDPOINT && estimate.calls > 0 ? Number.POSITIVE_INFINITY : 0);
  const isAgreed = isRunning && sameTerms;
  if (isAgreed || Math.min(dollars, budget ?? dollars) <= ASK_ABOVE_DOLLARS) return true;

  const answer = await ask(
    `That ${estimate.dollars === null ? 'may be' : 'is'} over $${ASK_ABOVE_DOLLARS}. Go on? [y/N] `,
  );
  if (answer === null || isYes(answer)) return true;
  note(`Nothing was changed. ${cheaper}; --budget caps the spend.`);
  if (isRunning) note(`The job is still running as it was. To stop it: stint pause ${jobId}`);
  return false;
}

export function isYes(answer: string): boolean {
  return /^y(es)?$/i.test(answer.trim());
}

/** Null if there is no terminal. Stdin may be the input, so the terminal is opened by name. */
export async function ask(question: string): Promise<string | null> {
  if (!process.stderr.isTTY) return null;
  let input: ReadStream;
  try {
    input = new ReadStream(openSync('/dev/tty', 'r'));
  } catch {
    return null;
  }
  const terminal = createInterface({ input, output: process.stderr });
  const closed = new Promise<string>((done) => terminal.on('close', () => done('')));
  const answer = await Promise.race([terminal.question(question).catch(() => ''), closed]);
  terminal.close();
  input.destroy();
  return answer;
}
