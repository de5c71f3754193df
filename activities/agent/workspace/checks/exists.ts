import { locate } from '../paths.js';
import { existingFile } from '../tools/reading.js';
import type { Outcome } from '../types.js';
import type { CheckContext, CheckOf } from './check.js';
import { checkEachFile, textAt } from './documents.js';

/** A file larger than this is not read to see whether it holds only white space. */
const SURELY_FILLED_BYTES = 4096;

export function checkExists(check: CheckOf<'exists'>, context: CheckContext): Promise<Outcome> {
  const { root } = context.workspace;
  return checkEachFile(check.exists, context, async (path) => {
    const isSmall = existingFile(locate(root, path)).size <= SURELY_FILLED_BYTES;
    return isSmall && (await textAt(root, path)).trim() === '' ? [`${path} is empty.`] : [];
  });
}
