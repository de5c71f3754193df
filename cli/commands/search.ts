import * as client from '../../client/results/search/index.js';
import { DEFAULT_LIMIT, parseRequest } from '../../client/results/search/request.js';
import { usageError } from '../../core/errors.js';
import { EXIT } from '../exit.js';
import { colors, type Flags, note, result } from '../output.js';
import { withServices } from '../services.js';
import { hitText } from '../view/hits.js';
import { count } from '../view/text.js';

const FIRST_NOTE_MS = 1000;
const NEXT_NOTE_MS = 5000;

function indexingNotes(): client.OnIndexing {
  let due = Date.now() + FIRST_NOTE_MS;
  return ({ job, done, total }) => {
    if (Date.now() < due) return;
    due = Date.now() + NEXT_NOTE_MS;
    note(colors.dim(`Indexing job ${job}: ${count(done)} of ${count(total)} records`));
  };
}

export function search(words: string[], flags: Flags & Omit<client.SearchRequest, 'query'>): Promise<number> {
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
    const hits = await client.search(session, request, indexingNotes());
    result(flags, hits, hits.length === 0 ? 'No hits.' : hits.map(hitText).join('\n\n'));
    if (!flags.json && hits.length === DEFAULT_LIMIT && flags.limit === undefined)
      note(colors.dim(`\nThese are the best ${DEFAULT_LIMIT}; --limit shows more.`));
    return EXIT.ok;
  });
}
