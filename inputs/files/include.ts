import picomatch from 'picomatch';

export const NOT_INCLUDED = 'not matched by --include';

/** An archive is opened even if it does not match, since the files in it may. */
export function isArchiveName(name: string): boolean {
  return /\.zip$/i.test(name);
}

/**
 * Whether --include asks for a file, given its path inside a folder or archive and that folder's name.
 * Undefined without the flag. A pattern with no slash matches at any depth, and one that opens with `!` excludes.
 */
export function includeTest(
  patterns: string[] = [],
): ((name: string, within: string) => boolean) | undefined {
  if (patterns.length === 0) return undefined;
  const globs = (negated: boolean): string[] =>
    patterns
      .filter((pattern) => pattern.startsWith('!') === negated)
      .map((pattern) => pattern.replace(/^!/, '').replace(/\/$/, '/**'))
      .map((pattern) => (pattern.includes('/') ? pattern : `**/${pattern}`));
  // Cameras and scanners write .JPG.
  const isWanted = picomatch(globs(false).length > 0 ? globs(false) : '**', { nocase: true });
  const isExcluded = picomatch(globs(true), { nocase: true, dot: true });
  // People also write the pattern from where they stand, as in `stint run src --include 'src/**/*.ts'`.
  return (name, within) => {
    const paths = [name, `${within}/${name}`];
    return paths.some((path) => isWanted(path)) && !paths.some((path) => isExcluded(path));
  };
}
