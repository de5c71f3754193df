/** Assigns source names: relative, without `..`, and distinct even on a file system that ignores case. */
export class Sources {
  readonly #taken = new Set<string>();

  /** `within` is the folder or archive that tells this file from an earlier one of the same name. */
  claim(name: string, within: string): string {
    const wanted = safePath(name);
    const qualified = safePath(`${within}/${wanted}`);
    for (let attempt = 0; ; attempt++) {
      const source = [wanted, qualified][attempt] ?? qualified.replace(/(\.[^./]*)?$/, ` (${attempt})$1`);
      const key = source.normalize('NFC').toLowerCase();
      if (this.#taken.has(key)) continue;
      this.#taken.add(key);
      return source;
    }
  }
}

export function safePath(name: string): string {
  const parts = name.split(/[\\/]/).filter((part) => !/^\.*$/.test(part));
  const path = parts.join('/').replace(/^([a-z]):/i, '$1_');
  return path.replace(/\p{Cc}/gu, '_').toWellFormed() || 'unnamed';
}

export function byCodeUnit(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export const OUTPUT_MARKER = '.stint/job.json';
export const OUTPUT_FOLDER = 'a Stint output folder';

/** Why a subfolder is skipped, or undefined if it is read. */
export function reasonToSkip(parent: string, name: string): string | undefined {
  if (name === '.git' || name === 'node_modules' || name === '__MACOSX') return `a ${name} folder`;
  if (/^local_[\da-f-]{8,}$/.test(parent) && (name === 'uploads' || name === 'outputs')) {
    return 'the files of a Cowork task, not its messages';
  }
  if (/^[\da-f-]{36}$/.test(parent) && name === 'tool-results')
    return 'tool results of a Claude Code session';
  return undefined;
}
