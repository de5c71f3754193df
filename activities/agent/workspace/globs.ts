import picomatch from 'picomatch';

const WILD = /(?<!\\)[*?[{(]/;

export function escapeGlob(path: string): string {
  return path.replace(/[\\*?[\]{}()!+@|]/g, '\\$&');
}

function tidy(glob: string): string {
  const names = glob.split('/').filter((name) => name !== '' && name !== '.');
  while (names.at(-1) === '**') names.pop();
  return names.join('/');
}

/** The path under which every match lies. `whole`: the glob is that path and no more. */
export function baseOf(glob: string): { base: string; whole: boolean } {
  const names = tidy(glob).split('/');
  const wild = names.findIndex((name) => WILD.test(name));
  const base = (wild < 0 ? names : names.slice(0, wild)).join('/').replace(/\\(.)/gs, '$1');
  return { base, whole: wild < 0 };
}

/** Matches a path if the glob matches it or a folder above it. */
export function matcher(glob: string): (path: string) => boolean {
  const fold = (text: string): string =>
    process.platform === 'darwin' ? text.normalize().toLowerCase() : text;
  const { base, whole } = baseOf(fold(glob));
  if (whole && base === '') return () => true;
  // Names such as app/[id] or (shop) are common, so a glob also stands for its own spelling.
  const literal = whole ? base : tidy(fold(glob));
  const wild = whole ? () => false : picomatch(literal, { dot: true, flags: 's' });
  return (path) => {
    for (let rest = fold(path); rest !== ''; rest = rest.slice(0, Math.max(0, rest.lastIndexOf('/')))) {
      if (rest === literal || wild(rest)) return true;
    }
    return false;
  };
}

/** As in .gitignore, a wildcard with no slash, such as *.sql, applies in every folder. */
export function atAnyDepth(glob: string): string {
  return !glob.includes('/') && /(?<!\\)[*?]/.test(glob) ? `**/${glob}` : glob;
}
