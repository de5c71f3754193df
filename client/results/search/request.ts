import { usageError } from '../../../core/errors.js';
import { parseQuery, type Query } from '../../../core/search/query.js';
import { parseTime } from '../../../core/search/time.js';
import type { SearchRequest } from '../../../schema/jobs/search.js';

export const DEFAULT_LIMIT = 20;

export interface Criteria extends Pick<SearchRequest, 'source' | 'conversation' | 'role'> {
  query: Query;
  /** Epoch milliseconds. */
  since?: number;
  before?: number;
  limit: number;
}

/** From the first millisecond of what was typed to the first after it. */
function periodOf(typed: string, name: string): { start: number; end: number } {
  const [, year, month, day] = /^(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?$/.exec(typed.trim()) ?? [];
  const start = parseTime(year === undefined ? typed : `${year}-${month ?? 1}-${day ?? 1}`);
  if (start === null) {
    throw usageError(
      'bad-date',
      `--${name} ${JSON.stringify(typed)} is not a date.`,
      'Put the year first: 2025, 2025-03, 2025-03-14 or 2025-03-14T09:30+01:00.',
    );
  }
  const end = new Date(start);
  if (year === undefined) end.setTime(start + 1);
  else if (day !== undefined) end.setUTCDate(end.getUTCDate() + 1);
  else end.setUTCMonth(end.getUTCMonth() + (month === undefined ? 12 : 1));
  return { start, end: end.getTime() };
}

/** Throws a usage error for a request that cannot be searched. Needs no services. */
export function parseRequest(request: SearchRequest): Criteria {
  const { source, conversation, role, limit = DEFAULT_LIMIT } = request;
  const since = request.since === undefined ? undefined : periodOf(request.since, 'since').start;
  const before = request.until === undefined ? undefined : periodOf(request.until, 'until').end;
  if (since !== undefined && before !== undefined && since >= before) {
    throw usageError('bad-date', `--since ${request.since} is after --until ${request.until}.`, 'Swap them.');
  }
  if (!Number.isSafeInteger(limit) || limit < 1) {
    throw usageError('bad-limit', `The limit cannot be ${limit}.`, 'Give a whole number, 1 or more.');
  }
  return { query: parseQuery(request.query, request.all), source, conversation, role, since, before, limit };
}
