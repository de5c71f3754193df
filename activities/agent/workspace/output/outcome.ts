import { stripVTControlCharacters } from 'node:util';
import { codeOf, messageOf } from '../../../../core/errors.js';
import { sha256 } from '../../../../core/hash.js';
import { clip } from '../../../../core/text/clip.js';
import type { Failure, Outcome } from '../types.js';

/** A failure that the model should read, thrown from deep inside a tool. */
export class Refusal extends Error {
  readonly failure: Failure;

  constructor(kind: string, message: string, retry: Failure['retry'] = 'no') {
    super(message);
    this.failure = { class: kind, retry };
  }
}

const SYSTEM_FAILURES: Record<string, string> = {
  ENOENT: 'not-found',
  ENOTDIR: 'not-a-folder',
  EEXIST: 'not-a-folder',
  EISDIR: 'not-a-file',
  EACCES: 'no-permission',
  EPERM: 'no-permission',
  EROFS: 'no-permission',
  ELOOP: 'bad-input',
  ENAMETOOLONG: 'bad-input',
  E2BIG: 'bad-input',
};

export function outcomeOf(tried: string, output: string, failure: Failure | null = null): Outcome {
  const clean = (text: string): string =>
    stripVTControlCharacters(text).replaceAll('\0', '\uFFFD').toWellFormed();
  return { tried: clip(clean(tried).replace(/\s+/g, ' ').trim(), 120), output: clean(output), failure };
}

export function pagedOutcome(tried: string, output: string): Outcome {
  return { ...outcomeOf(tried, output), paged: true };
}

/** The failure to show the model. Null for an error that the call's input did not cause. */
export function refused(tried: string, error: unknown): Outcome | null {
  if (error instanceof Refusal) return outcomeOf(tried, error.message, error.failure);
  const kind = SYSTEM_FAILURES[codeOf(error) ?? ''];
  return kind === undefined ? null : outcomeOf(tried, messageOf(error), { class: kind, retry: 'no' });
}

/** Like `refused`, but rethrows an error that the call's input did not cause. */
export function refusedOrThrow(tried: string, error: unknown): Outcome {
  const outcome = refused(tried, error);
  if (outcome === null) throw error;
  return outcome;
}

/** Text that changes from run to run: times, durations, pids, addresses, temporary names and ports. */
const VOLATILE = [
  /\b\d{4}-\d\d-\d\d[T ]\d\d[:_]\d\d[\d:_.,]*Z?/g,
  /\b\d\d?:\d\d:\d\d(\.\d+)?\b/g,
  /\b(duration|elapsed|time|took)\w{0,10}["':= ]{1,4}\d[\d.]*/gi,
  /(?<![\w.])(\d+[hm] ?)?\d+(\.\d+)? ?([nµum]?s|secs?|(milli)?seconds?|min)\b/g,
  /\(node:\d+\)|\bpid[ :=]{1,2}\d+/gi,
  /\b0x[\da-f]{8,}\b/gi,
  /\/tmp\/[\w.-]+/g,
  /\b(localhost|127\.0\.0\.1):\d{5}\b/g,
];

export function digestOutcome({ tried, output, failure, paged }: Outcome): string {
  // A page is a file's own text, in which a changed "30s" is a real change.
  const stable = paged ? output : VOLATILE.reduce((text, pattern) => text.replace(pattern, '#'), output);
  return sha256(JSON.stringify([tried, failure?.class, stable])).toString('hex');
}
