import type { ErrorKind } from '../schema/jobs/status.js';

/** A fault with a stable `code`, a message that names the cause, and a remedy that says what to do. */
export class StintError extends Error {
  override readonly name = 'StintError';
  readonly kind: ErrorKind;
  readonly code: string;
  readonly remedy: string;

  constructor(kind: ErrorKind, code: string, message: string, remedy: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.kind = kind;
    this.code = code;
    this.remedy = remedy;
  }
}

export function usageError(code: string, message: string, remedy: string, cause?: unknown): StintError {
  return new StintError('usage', code, message, remedy, cause);
}

export function serviceError(code: string, message: string, remedy: string, cause?: unknown): StintError {
  return new StintError('service', code, message, remedy, cause);
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system, Postgres or Stint error. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** A file system, a quota or Postgres has run out of room. */
export function isDiskFull(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT', '53100'].includes(codeOf(error) ?? '');
}

/** The error itself, and then each that led to it. */
export function causesOf(error: unknown): Error[] {
  return error instanceof Error ? [error, ...causesOf(error.cause)] : [];
}
