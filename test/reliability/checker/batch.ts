import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Call } from '../../simulator/index.js';
import { checkFiles, checkJob, checkSpending, type Evidence } from './evidence.js';

export interface BatchEvidence extends Evidence {
  /** JSONL files of `{id, role, text}`. */
  inputs: string[];
  /** No worker was frozen, so no call can be for an answer that the ledger already held. */
  noZombies?: boolean;
}

interface Row {
  id: string;
  role?: string;
  text: string;
  source: string;
}

/** What the model made of one record in one call. Null for a reply that is no answer. */
interface Purchase {
  output: string | null;
  call: Call;
}

/** The records of a request. Only those of a pack have an id. */
export function recordsOf(call: Call): { id?: string; text: string }[] {
  const found = call.text.matchAll(/<record(?: id="(\d+)")?>.*?<text>\n(.*?)\n<\/text>/gs);
  return Array.from(found, ([, id, text]) => ({ id, text }));
}

function purchasesOf(calls: readonly Call[]): Map<string, Purchase[]> {
  const purchases = new Map<string, Purchase[]>();
  for (const call of calls) {
    if (call.outcome !== 'answered' && call.outcome !== 'abandoned') continue;
    const said = (call.content ?? []).map((block) => (block.type === 'text' ? block.text : '')).join('');
    for (const { id, text } of call.content ? recordsOf(call) : []) {
      const output = call.stopReason === 'end_turn' ? answerIn(said, id) : null;
      purchases.set(text, [...(purchases.get(text) ?? []), { output, call }]);
    }
  }
  return purchases;
}

function answerIn(said: string, id: string | undefined): string | null {
  try {
    return (id === undefined ? said : JSON.parse(said)[id]).trim() || null;
  } catch {
    return null;
  }
}

function rowsOf(path: string): Row[] {
  const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
  return lines.map((line) => ({ ...JSON.parse(line), source: basename(path) }));
}

/** Throws unless a complete batch kept every guarantee. Returns how many answers were bought twice. */
export async function checkBatch(evidence: BatchEvidence): Promise<number> {
  const { sql, calls, folder } = evidence;
  const jobId = await checkJob(evidence);
  const [pass] = await sql(
    `select passes.* from stint.passes join stint.revisions on revisions.id = revision_id
     where job_id = $1 and kind = 'records' order by number desc limit 1`,
    [jobId],
  );
  const records = await sql(
    `select index, id, source, status, duplicate_of, error, output, answers.created_at
     from stint.records left join stint.answers on answers.key = records.key and job_id = answered_by
     where pass_id = $1 order by index`,
    [pass.id],
  );
  const rows = evidence.inputs.flatMap(rowsOf);
  assert.equal(records.length, rows.length, 'The ledger has not one record for each row of the input.');

  const purchases = purchasesOf(calls);
  const firsts = new Map<string, number>();
  const counts = { total: rows.length, ok: 0, duplicate: 0, empty: 0, failed: 0 };
  const files = new Map<string, string[]>();
  const add = (path: string, line: string) => files.get(path)?.push(line) ?? files.set(path, [line]);
  const repeated = new Set<Call>();

  for (const [index, { id, role, text, source }] of rows.entries()) {
    const record = records[index];
    const isEmpty = text.trim() === '';
    const duplicateOf = isEmpty ? null : (firsts.get(text) ?? null);
    if (duplicateOf === null) firsts.set(text, index);
    const output: string | null = JSON.parse(record.output ?? 'null');
    const status = isEmpty ? 'empty' : output === null ? 'failed' : duplicateOf === null ? 'ok' : 'duplicate';
    assert.deepEqual(
      [record.index, record.id, record.source, record.status, record.duplicate_of],
      [index, id, source, status, duplicateOf],
    );
    counts[status]++;

    const bought = purchases.get(text) ?? [];
    if (isEmpty) assert.equal(bought.length, 0, `Record ${index} is empty, and was sent.`);
    else if (!bought.some((purchase) => purchase.output === output))
      assert.fail(
        `Record ${index} is ${status} with ${output ?? record.error}, which the model never gave it.`,
      );
    for (const { call } of bought.filter((purchase) => purchase.output !== null).slice(1)) {
      repeated.add(call);
      const isLate = evidence.noZombies && output !== null && call.arrivedAt > record.created_at.getTime();
      assert(!isLate, `Record ${index} was bought again after the ledger held its answer.`);
    }

    const { error } = record;
    add('results.jsonl', JSON.stringify({ index, id, source, status, output, duplicateOf, error }));
    const summary = {
      ok: output,
      duplicate: `Duplicate of record [${duplicateOf}] (${output})`,
      empty: '(empty)',
      failed: `(failed: ${error})`,
    }[status];
    add(`summaries/${source}.md`, `[${index}] ${role ? `${role}: ` : ''}${summary}`);
  }

  const { total, ok, duplicate, empty, failed } = pass;
  assert.deepEqual({ total, ok, duplicate, empty, failed }, counts);
  await checkFiles(evidence, jobId, files);
  await checkSpending(sql, jobId, calls);
  const { repeats = Number.POSITIVE_INFINITY } = evidence;
  assert(repeated.size <= repeats, `${repeated.size} calls were repeated, of ${repeats} allowed.`);
  assert.equal(JSON.parse(readFileSync(join(folder, '.stint/job.json'), 'utf8')).job, jobId);
  return repeated.size;
}
