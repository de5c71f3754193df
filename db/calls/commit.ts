import { sql } from 'drizzle-orm';
import type { Combine } from '../../schema/batch/brief.js';
import type { Usage } from '../../schema/calls/prices.js';
import type { Json } from '../../schema/json.js';
import { insertTurn, type TurnRow } from '../agent/stints.js';
import type { Range } from '../batch/records.js';
import { packText } from '../postgres/columns.js';
import { type Db, opaqueColumn, query, queryPrepared } from '../postgres/query.js';
import { insertBlocks, type StoredBlock } from './blocks.js';
import type { Shared } from './outlines.js';
import { addCalls } from './spending.js';

export interface StintLease extends Range {
  id: number;
  jobId: string;
  passId: number;
}

/** An agent's lease has no pass. */
export type CallLease = Pick<StintLease, 'id' | 'jobId'> & { passId: number | null };

export interface Charge {
  /** Null when the price is unknown. */
  dollars: number | null;
  /** Nobody knows what was billed, so this is the worst case. */
  assumed: boolean;
}

export interface CallEntry extends Charge {
  number: number;
  window: Buffer;
  shared?: Shared;
  /** The records that the call was made for. */
  indexes: number[];
  /** The records' keys. Given when the pass may have been deleted, so that they cannot be looked up. */
  keys?: Buffer[];
  outcome: string;
  usage: Usage;
  milliseconds: number;
}

/** Where an answer came from: see the `answers` table. */
export interface Provenance {
  model?: string;
  packed?: boolean;
  combined?: Combine | '';
}

export interface AnswerEntry extends Provenance {
  key: Buffer;
  output: Json;
}

export type Finish =
  { index: number; answeredBy: string; combined?: Combine | '' } | { index: number; error: string };

export interface Commit {
  /** One more than the last commit under this lease. */
  number: number;
  blocks: StoredBlock[];
  calls: CallEntry[];
  answers: AnswerEntry[];
  finishes: Finish[];
  /** An agent's turn, made of the reply to one of the calls. */
  turn?: TurnRow;
  /** Dollars to take off the lease's reservation, beyond what the calls cost. Negative adds to it. */
  surplus?: number;
}

/** Planning is most of a commit's cost, so a stint that makes more than this many has the plan kept. */
const UNPREPARED_COMMITS = 4;

/** `last`: saved, but the job has been interrupted, so the stint should make no more calls. */
export type Committed = 'saved' | 'last' | 'lease-lost';

/**
 * Saves a stint's calls and answers, if it still holds its lease. This is a single statement, so a frozen worker holds
 * no lock; a takeover either precedes it, and nothing is saved, or waits for it. Sending the same commit twice saves it
 * once.
 */
export async function commit(db: Db, lease: CallLease, entry: Commit): Promise<Committed> {
  const { calls, answers, finishes } = entry;
  const links = calls.flatMap((call) =>
    call.indexes.map((index, at) => ({ index, call: call.number, key: call.keys?.[at] ?? null })),
  );
  const indexes = opaqueColumn(finishes, 'int', (finish) => finish.index);
  const answeredBy = opaqueColumn(finishes, 'text', (finish) =>
    'answeredBy' in finish ? finish.answeredBy : null,
  );
  const combined = opaqueColumn(
    finishes,
    'text',
    (finish) => ('answeredBy' in finish && finish.combined) || '',
  );
  const errors = opaqueColumn(finishes, 'text', (finish) =>
    'error' in finish ? packText(finish.error) : null,
  );
  const isNew = sql`exists (select from lease where commits < ${entry.number})`;

  const statement = sql`
      with lease as materialized (
        select commits, epoch from stint.leases where id = ${lease.id} and state = 'held' for no key update
      ), new_blocks as (
        ${insertBlocks(lease.jobId, entry.blocks, isNew)}
      ), ${entry.turn && sql`new_turn as (${insertTurn(entry.turn, isNew)}),`} new_calls as (
        insert into stint.calls (lease_id, number, "window", shared_frame, shared_blocks, outcome, input_tokens,
          cache_write_tokens, cache_read_tokens, output_tokens, dollars, assumed, milliseconds)
        select ${lease.id}, * from unnest(
          ${opaqueColumn(calls, 'int', (call) => call.number)},
          ${opaqueColumn(calls, 'bytea', (call) => call.window)},
          ${opaqueColumn(calls, 'int', (call) => call.shared?.frame ?? 0)},
          ${opaqueColumn(calls, 'int', (call) => call.shared?.blocks ?? 0)},
          ${opaqueColumn(calls, 'text', (call) => packText(call.outcome))},
          ${opaqueColumn(calls, 'int', (call) => call.usage.input)},
          ${opaqueColumn(calls, 'int', (call) => call.usage.cacheWrite)},
          ${opaqueColumn(calls, 'int', (call) => call.usage.cacheRead)},
          ${opaqueColumn(calls, 'int', (call) => call.usage.output)},
          ${opaqueColumn(calls, 'float8', (call) => call.dollars)},
          ${opaqueColumn(calls, 'int', (call) => Number(call.assumed))}::boolean[],
          ${opaqueColumn(calls, 'int', (call) => call.milliseconds)}
        ) where ${isNew}
        returning *
      ), spent as (
        ${addCalls(lease.jobId, sql`new_calls`)}
      ), new_links as (
        insert into stint.call_records (lease_id, index, call, key)
        select ${lease.id}, index, call,
          coalesce(key, (select key from stint.records where pass_id = ${lease.passId} and index = link.index))
        from unnest(
          ${opaqueColumn(links, 'int', (link) => link.index)},
          ${opaqueColumn(links, 'int', (link) => link.call)},
          ${opaqueColumn(links, 'bytea', (link) => link.key)}
        ) as link(index, call, key) where ${isNew}
      ), new_answers as (
        insert into stint.answers (job_id, key, output, combined, model, packed)
        select ${lease.jobId}, * from unnest(
          ${opaqueColumn(answers, 'bytea', (answer) => answer.key)},
          ${opaqueColumn(answers, 'text', (answer) => JSON.stringify(answer.output))},
          ${opaqueColumn(answers, 'text', (answer) => answer.combined ?? '')},
          ${opaqueColumn(answers, 'text', (answer) => answer.model ?? null)},
          ${opaqueColumn(answers, 'int', (answer) => Number(answer.packed === true))}::boolean[]
        ) as answer(key, output, combined, model, packed) where ${isNew}
        order by key on conflict do nothing
      ), targets as materialized (
        select record.place, finish.answered_by, finish.combined, finish.error
        from unnest(${indexes}, ${answeredBy}, ${combined}, ${errors}) as finish(index, answered_by, combined, error), lateral (
          select ctid as place from stint.records where pass_id = ${lease.passId} and index = finish.index
          union all
          -- Statistics call a new pass empty, so given a plain pass_id the planner reads all of it for each finish.
          select ctid from stint.records where pass_id + 0 = ${lease.passId} and duplicate_of = finish.index
          offset 0
        ) record
        where ${isNew}
      ), finished as (
        update stint.records set answered_by = targets.answered_by, combined = targets.combined,
          error = targets.error, status = case
          when targets.error is not null then 'failed' when duplicate_of is null then 'ok' else 'duplicate' end
        from targets where ctid = place and ctid = any(array(select place from targets)) and status = 'pending'
        returning status, duplicate_of
      ), counted as (
        update stint.passes set
          ok = ok + (select count(*) from finished where status = 'ok'),
          duplicate = duplicate + (select count(*) from finished where status = 'duplicate'),
          failed = failed + (select count(*) from finished where status = 'failed'),
          failed_in_a_row = case when exists (select from finished where status = 'ok') then 0
            else failed_in_a_row + (select count(*) from finished where duplicate_of is null) end
        where id = ${lease.passId} and exists (select from finished)
      ), numbered as (
        update stint.leases set commits = ${entry.number}, finished = finished + (select count(*) from finished),
          reserved = greatest(0, reserved - ${entry.surplus ?? 0} - (select coalesce(sum(dollars), 0) from new_calls))
        where id = ${lease.id} and ${isNew}
      )
      select epoch = (select epoch from stint.jobs where id = ${lease.jobId}) as current from lease`;
  // A plan suits the size that the tables had when it was made, so it is kept for one pass only.
  const [row] = await (lease.passId !== null && entry.number > UNPREPARED_COMMITS
    ? queryPrepared<{ current: boolean }>(db, `commit-${lease.passId}`, statement)
    : query<{ current: boolean }>(db, statement));
  if (row === undefined) return 'lease-lost';
  return row.current ? 'saved' : 'last';
}
