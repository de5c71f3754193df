import { readdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';

/** Files by which an unpacked ChatGPT or Claude.ai export is known. */
export const EXPORT_MARKERS = /^(user\.json|users\.json|export_manifest\.json|chat\.html)$/;

/**
 * Returns a test of whether a file lies in a chat export's own folder, at or below `top`. It goes by the names that
 * `list` gives for a folder, since --include or a glob can pass over the chats themselves.
 */
export function inExportTest(
  top: string,
  list: (folder: string) => string[] = readdirSync,
): (path: string) => boolean {
  const verdicts = new Map<string, boolean>();
  function isInExport(path: string): boolean {
    const folder = dirname(path);
    if (path === top || folder === path) return false;
    const verdict = verdicts.get(folder) ?? (isExport(folder, list(folder)) || isInExport(folder));
    verdicts.set(folder, verdict);
    return verdict;
  }
  return isInExport;
}

function isExport(folder: string, names: string[]): boolean {
  const has = (pattern: RegExp): boolean => names.some((name) => pattern.test(name));
  // Takeout translates the names of its files, but not that of the product.
  if (/gemini/i.test(basename(folder)) && (/(^|\/)Takeout\//.test(folder) || has(/^My ?Activity\./)))
    return true;
  return has(/^conversations(-\d+)?\.json$/) && has(EXPORT_MARKERS);
}
