import { createHash } from 'node:crypto';

export function digest(text: string): string {
  return createHash('sha1').update(text).digest('hex');
}

/** A repeatable unsigned 32-bit number. */
export function seedOf(text: string): number {
  return Number.parseInt(digest(text).slice(0, 8), 16);
}
