import { type Phrase, termsOf } from '../../../core/search/query.js';
import { searchableOf, titleOf } from '../../../core/search/searchable.js';
import { asText } from '../../../core/templates/template.js';
import type { AnsweredRow, Place } from '../../../db/search/rows.js';
import type { Hit, Shown } from '../../../schema/jobs/search.js';
import type { Candidate } from './candidates.js';
import { highlight } from './highlight.js';

const SNIPPET_LENGTH = 160;
const SUMMARY_LENGTH = 320;
/** A word is marked only if it is at least this rare beside the hit's rarest, so that "the" does not choose the snippet. */
const LEAST_MARKED_RARITY = 1 / 3;

/** What a hit and its opened form both say of a row. */
export function headingOf(row: Place & AnsweredRow): Omit<Shown, 'records' | 'previous' | 'next'> {
  const { pass, index, source, conversation, fields, output } = row;
  const own = typeof fields.title === 'string' ? fields.title : null;
  const title = asText(pass.kind === 'records' ? own : titleOf(pass.kind, row)) || null;
  return {
    kind: pass.kind === 'groups' ? 'group' : 'record',
    ...{ job: pass.jobId, folder: pass.folder, step: pass.name },
    ...{ index, source, conversation, title, summary: output },
  };
}

export function hitOf(candidate: Candidate, rarities: Map<string, number>): Hit {
  const { id, role, time, status, rank, matched, found, marks } = candidate;
  const rarityOf = (phrase: Phrase): number =>
    Math.max(...termsOf(phrase).map((term) => rarities.get(term) ?? 0));
  const least = LEAST_MARKED_RARITY * Math.max(...found.map(rarityOf));
  const marked = found.filter((phrase) => matched === 'all' || phrase.exact || rarityOf(phrase) >= least);
  const { title, summary, text } = searchableOf(candidate.pass.kind, candidate);
  return {
    ...headingOf(candidate),
    ...{ id, role, time, status, rank, matched },
    ...marks,
    highlights: {
      title: highlight(title, marked, SNIPPET_LENGTH),
      summary: highlight(summary, marked, SUMMARY_LENGTH),
      text: highlight(text, marked, SNIPPET_LENGTH),
    },
  };
}
