import { findHits, type SearchRequest } from '../../client/results/search/index.js';
import { DEFAULT_LIMIT, parseRequest } from '../../client/results/search/request.js';
import { usageError } from '../../core/errors.js';
import { spellingsText } from '../../core/search/labels.js';
import { EXIT } from '../exit.js';
import { colors, type Flags, note, plain, print, result } from '../output.js';
import { withServices } from '../services.js';
import { hitsText, showCommand } from '../view/hits.js';

export function search(words: string[], flags: Flags & Omit<SearchRequest, 'query'>): Promise<number> {
  // Unknown options are let through to here, since -word is an exclusion.
  const unknown = words.find((word) => /^--\S+$/.test(word));
  if (unknown !== undefined) {
    throw usageError(
      'bad-usage',
      `Unknown option ${unknown}.`,
      'See --help. To exclude a word, use one dash.',
    );
  }
  const request = { ...flags, query: words.join(' ') };
  parseRequest(request);
  return withServices(async ({ session }) => {
    const onProgress = (line: string): void => note(colors.dim(plain(line)));
    const { hits, groups, spellings } = await findHits(session, request, { onProgress });
    result(flags, hits, hits.length === 0 ? 'No hits.' : hitsText(groups));
    if (spellings.length > 0) (flags.json ? note : print)(spellingsText(spellings));
    if (flags.json || hits[0] === undefined) return EXIT.ok;
    const isCut = hits.length === DEFAULT_LIMIT && flags.limit === undefined;
    const more = isCut ? `These are the best ${DEFAULT_LIMIT}; --limit shows more. ` : '';
    note(colors.dim(`\n${more}To open the first: ${showCommand(hits[0])}`));
    return EXIT.ok;
  });
}
