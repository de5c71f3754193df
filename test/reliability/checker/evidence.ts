/**
 * The checker judges a finished job by three witnesses: the ledger, the files and the simulator's log. It
 * imports nothing of the product, so a fault in the product's rendering or checking cannot hide itself.
 */
import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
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
