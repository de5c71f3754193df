import { openSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { isatty, ReadStream, WriteStream } from 'node:tty';
import { usageError } from '../core/errors.js';

/** Either may be redirected, as by `2>&1 | tee`, while a person is still there. */
export function hasTerminal(): boolean {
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

/** Throws unless a person agrees to what `plan` says would go. */
export async function confirmRemoval(plan: string, question: string): Promise<void> {
  const answer = await ask(`${plan}\n${question} [y/N] `);
  if (answer === null) throw usageError('not-confirmed', plan, 'Add --yes to go ahead.');
  if (!isYes(answer)) throw usageError('not-confirmed', 'Nothing was deleted.', 'Answer y, or add --yes.');
}
