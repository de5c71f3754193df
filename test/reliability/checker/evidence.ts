/**
 * The checker judges a finished job by three witnesses: the ledger, the files and the simulator's log. It
 * imports nothing of the product, so a fault in the product's rendering or checking cannot hide itself.
 */
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { QueryResultRow } from 'pg';
import type { Call } from '../../simulator/index.js';

export type Sql = (text: string, values?: unknown[]) => Promise<QueryResultRow[]>;

export interface Evidence {
  sql: Sql;
  calls: readonly Call[];
  /** The output folder, or the workspace. */
  folder: string;
  /** How many answers may have been bought twice. Default: any number. */
  repeats?: number;
}

/** Checks what holds of every complete job, and returns its id. */
export async function checkJob({ sql, folder }: Evidence): Promise<string> {
  const [job] = await sql(
    `select id, run_state as "runState", halted,
       (select count(*)::int from stint.leases where job_id = jobs.id and state = 'held' and kind = 'stint') as leases,
       (select count(*)::int from stint.shipments where job_id = jobs.id and closed_at is null) as shipments
     from stint.jobs where out = $1 and kind <> 'sample' order by created_at desc limit 1`,
    [folder],
  );
  assert(job, `The ledger has no job for ${folder}.`);
  const { id, ...state } = job;
  assert.deepEqual(state, { runState: 'complete', halted: false, leases: 0, shipments: 0 });
  return id;
}

/** The ledger knows of no call that was not made, its totals add up, and it holds no more than was billed. */
export async function checkSpending(sql: Sql, jobId: string, calls: readonly Call[]): Promise<void> {
  const [{ claimed, found }] = await sql(
    `select (select json_build_object('calls', coalesce(sum(calls), 0), 'output', coalesce(sum(output_tokens), 0))
             from stint.spending where job_id = $1) as claimed,
            json_build_object('calls', count(*), 'output', coalesce(sum(output_tokens), 0)) as found
     from stint.calls join stint.leases on leases.id = lease_id where job_id = $1`,
    [jobId],
  );
  assert.deepEqual(claimed, found, 'The totals of spending are not the sums of the calls.');
  const billed = calls.reduce((sum, call) => sum + (call.usage?.output_tokens ?? 0), 0);
  assert(found.output <= billed, `The ledger counts ${found.output} output tokens, of ${billed} billed.`);
}

export function filesUnder(folder: string): string[] {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return names.filter((name) => statSync(join(folder, name)).isFile()).sort();
}

/** Names the first line that differs, where a diff of the whole would run to megabytes. */
export function assertSameText(name: string, found: string, expected: string): void {
  if (found === expected) return;
  const [ours, theirs] = [expected.split('\n'), found.split('\n')];
  const at = Math.max(
    0,
    ours.concat('').findIndex((line, place) => line !== theirs[place]),
  );
  assert.fail(
    `${name}, line ${at + 1}\n  expected: ${JSON.stringify(ours[at])}\n  found:    ${JSON.stringify(theirs[at])}`,
  );
}

/** The folder has these output files and no others, each with exactly these lines, and the cursors say so. */
export async function checkFiles({ sql, folder }: Evidence, jobId: string, files: Map<string, string[]>) {
  const paths = [...files.keys()].sort();
  const onDisk = filesUnder(folder).filter((name) => /^(summaries\/|steps\/|results)/.test(name));
  assert.deepEqual(onDisk, paths);
  const cursors = await sql(
    `select path, records, bytes::int, sealed, replaces from stint.files
     join stint.generations on id = generation_id where job_id = $1 order by path collate "C"`,
    [jobId],
  );
  const expected = paths.map((path) => {
    const lines = files.get(path) ?? [];
    const text = `${lines.join('\n')}\n`;
    assertSameText(path, readFileSync(join(folder, path), 'utf8'), text);
    return { path, records: lines.length, bytes: Buffer.byteLength(text), sealed: true, replaces: null };
  });
  assert.deepEqual(cursors, expected);
}

/** The model's whole answers, for jobs in which each request gets one. `repeats` counts those bought again. */
export function answersIn({ calls, repeats: most = Number.POSITIVE_INFINITY }: Evidence) {
  const answers = calls
    .filter(
      ({ stopReason, outcome }) => stopReason === 'end_turn' && ['answered', 'abandoned'].includes(outcome),
    )
    .map((call) => ({
      call,
      said: (call.content ?? []).map((block) => (block.type === 'text' ? block.text : '')).join(''),
    }));
  const repeats = answers.length - new Set(answers.map(({ call }) => call.body)).size;
  assert(repeats <= most, `${repeats} calls were repeated, of ${most} allowed.`);
  return {
    repeats,
    /** What the model said to a request that passes the test. */
    to(what: string, test: (call: Call) => boolean): string {
      return answers.find(({ call }) => test(call))?.said ?? assert.fail(`The model never answered ${what}.`);
    },
  };
}

export const jsonLinesOf = (path: string) =>
  readFileSync(path, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
