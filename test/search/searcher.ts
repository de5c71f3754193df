import { expect } from 'vitest';
import { type SearchRequest, search } from '../../client/results/search/index.js';
import type { User } from '../support/product.js';
import { sessionOf } from './session.js';

/** Searches the job in a folder of the user's. */
export async function searcher(user: User, out = 'out') {
  const session = await sessionOf(user);
  const hits = (query: string, more: Partial<SearchRequest> = {}) =>
    search(session, { query, job: user.path(out), limit: 5000, ...more });
  const ids = async (...args: Parameters<typeof hits>) => (await hits(...args)).map((hit) => hit.id).sort();
  return { session, hits, ids };
}

export async function indexRows(user: User, rows: object[], out = 'out') {
  user.write('in.jsonl', rows);
  const run = await user.stint(`run in.jsonl --out ${out} --model extractive --json`);
  expect(run.code).toBe(0);
  return { job: run.json.id as string, ...(await searcher(user, out)) };
}

export function index(user: User, texts: Record<string, string>) {
  return indexRows(
    user,
    Object.entries(texts).map(([id, text]) => ({ id, text })),
  );
}

/** Messages from lines of "speaker: text". Their ids are the conversation's name and a number. */
export function talk(conversation: string, ...lines: string[]) {
  return lines.map((line, at) => {
    const [, role, text] = /^(.+?): (.*)$/s.exec(line) ?? [];
    return { id: `${conversation}${at}`, conversation, role, text };
  });
}
