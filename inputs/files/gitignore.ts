import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { isWithin } from '../../core/environment/paths.js';
import { decodeText } from '../../core/text/decode.js';

export const GITIGNORED = 'listed in .gitignore (name it to read it)';

/** The .gitignore files that apply inside one folder: its own, its subfolders', and those above it in its repository. */
export class Gitignore {
  readonly #rules = new Map<string, Ignore | undefined>();
  #top: string;

  /** Nothing outside `allowedRoot` is read. */
  constructor(folder: string, allowedRoot: string = sep) {
    let top = folder;
    while (!existsSync(join(top, '.git')) && top !== dirname(top) && isWithin(allowedRoot, dirname(top)))
      top = dirname(top);
    this.#top = existsSync(join(top, '.git')) ? top : folder;
    // Someone who names an ignored folder, such as data/, wants what is in it.
    if (this.ignores(folder, true)) this.#top = folder;
  }

  /** The nearest file with a rule for the path decides. */
  ignores(path: string, isFolder: boolean): boolean {
    for (let folder = path; folder !== this.#top && isWithin(this.#top, folder); ) {
      folder = dirname(folder);
      const verdict = this.#rulesOf(folder)?.test(relative(folder, path) + (isFolder ? '/' : ''));
      if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
    }
    return false;
  }

  #rulesOf(folder: string): Ignore | undefined {
    if (!this.#rules.has(folder)) {
      const file = join(folder, '.gitignore');
      // As in git, a link is not followed.
      const text = lstatSync(file, { throwIfNoEntry: false })?.isFile()
        ? decodeText(readFileSync(file))
        : undefined;
      const rules =
        text === undefined ? undefined : ignore({ ignorecase: false, allowRelativePaths: true }).add(text);
      this.#rules.set(folder, rules);
    }
    return this.#rules.get(folder);
  }
}
