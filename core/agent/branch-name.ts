/** Names for branches, made from people's words. */
import { sha256 } from '../hash.js';

export function slugOf(text: string, length: number): string {
  const words =
    text
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const slug = words.join('-');
  return slug.length <= length
    ? slug
    : slug
        .slice(0, length + 1)
        .replace(/-[^-]*$/, '')
        .slice(0, length)
        .toWellFormed();
}

/** The same task gives the same name, so that the same command goes on with its job. */
export function defaultBranch(task: string): string {
  return `stint/${[slugOf(task, 40), sha256(task).toString('hex', 0, 2)].filter(Boolean).join('-')}`;
}

const LONGEST_PART = 60;

/**
 * The nearest name that git takes, and that needs no quoting in a shell. Empty if nothing is left of its last part, since a
 * branch `fix` would block every `fix/…`.
 */
export function branchName(text: string): string {
  const parts = text.split('/').map((part) =>
    [...part.replace(/[^\p{L}\p{M}\p{N}._+-]+|\.{2,}/gu, '-')]
      .slice(0, LONGEST_PART)
      .join('')
      .replace(/^[.-]+|(\.lock|[.-])+$/g, ''),
  );
  return parts.at(-1) === ''
    ? ''
    : parts
        .filter(Boolean)
        .join('/')
        .replace(/^HEAD$/, '');
}
