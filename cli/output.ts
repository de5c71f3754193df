/** Results go to stdout; progress, warnings and errors go to stderr. */
import { createColors } from 'picocolors';
import { messageOf, StintError, serviceError } from '../core/errors.js';
import { EXIT } from './exit.js';

export interface Flags {
  json?: boolean;
}

export const colors = createColors(
  process.stdout.isTTY === true &&
    process.stderr.isTTY === true &&
    !process.env.NO_COLOR &&
    process.env.TERM !== 'dumb',
);

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function note(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function warn(text: string): void {
  note(`${colors.yellow('Warning:')} ${plain(text)}`);
}

/** Prints a command's result, as JSON or for a person. */
export function result(flags: Flags, value: unknown, text: string): void {
  print(flags.json ? JSON.stringify(value) : text);
}

/** Text from a file or a model, with nothing in it that a terminal would act on. */
export function plain(text: string): string {
  return text.replace(/(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '\ufffd');
}

/** Returns the exit code. */
export async function printError(thrown: unknown, json: boolean): Promise<number> {
  const { kind, code, message, remedy } = thrown instanceof StintError ? thrown : await unexpected(thrown);
  note(`${colors.red('Error:')} ${plain(message)}\n${plain(remedy)}`);
  if (json) print(JSON.stringify({ error: { code, message, remedy } }));
  return EXIT[kind];
}

async function unexpected(thrown: unknown): Promise<StintError> {
  const cause = (await import('../client/session.js')).withoutQuery(thrown);
  if (cause instanceof StintError) return cause;
  if (process.env.STINT_DEBUG) console.error(cause);
  return serviceError(
    'internal',
    messageOf(cause),
    '`stint doctor` checks the services; STINT_DEBUG=1 shows where this arose.',
  );
}
