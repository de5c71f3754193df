/** A step's rows, each with what the model answered. */

import { sha256 } from '../../core/hash.js';
import { hasRecords, requireKind } from '../../core/jobs/kinds.js';
import { stepOptions } from '../../core/steps/compile.js';
import { hasAnswer, reachingVariables } from '../../core/steps/rows.js';
import { questionMaker } from '../../core/templates/question.js';
import { asText } from '../../core/templates/template.js';
import { clip } from '../../core/text/clip.js';
import { oneLine } from '../../core/text/markdown.js';
import { answersBeforeCorrection } from '../../db/batch/evaluation.js';
import type { ExportedRecord } from '../../db/batch/export.js';
import { exportedRecords } from '../../db/batch/export.js';
import type { Pass, Revision } from '../../db/batch/passes.js';
import { getJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import type { Example } from '../../schema/batch/evaluation.js';
import type { StepRow } from '../../schema/batch/record.js';
import type { Json } from '../../schema/json.js';
import { findRevision } from '../results/read.js';
import { stepPass } from '../results/steps.js';

export interface Answers {
  revision: Revision;
  pass: Pass;
}

export interface AnsweredRow extends ExportedRecord {
  /** Names the row in any job or revision that has it, wherever it is in the input. */
  fingerprint: string;
  /** The model's own, even if a person has corrected it. Null if it failed. */
  answer: Json;
  hasFailed: boolean;
}

export async function answersOf(
  db: Db,
  jobId: string,
  { revision: wanted, step }: { revision?: number; step?: string },
): Promise<Answers> {
  requireKind(await getJob(db, jobId), hasRecords);
  const revision = await findRevision(db, jobId, wanted);
  return { revision, pass: stepPass(revision, step) };
}

/** Every row of a pass, with its fingerprint. Rows that are alike are told apart by their order. */
export async function* fingerprinted(
  db: Db,
  jobId: string,
  pass: Pass,
  status?: 'failed',
): AsyncGenerator<(ExportedRecord & { fingerprint: string })[]> {
  const seen = new Map<string, number>();
  for await (const page of exportedRecords(db, jobId, pass, status))
    yield page.map((row) => {
      const { id, text, fields, derived } = row;
      const content = pass.kind === 'groups' ? null : text || (id ?? fields);
      const hash = sha256(JSON.stringify([id, content, derived?.scope.item ?? null])).toString('hex', 0, 8);
      const copy = seen.get(hash) ?? 0;
      seen.set(hash, copy + 1);
      return { ...row, fingerprint: `r${hash}${copy === 0 ? '' : `.${copy}`}` };
    });
}

/** The rows that the model was asked about, then those that never reached the step because an earlier one failed. */
export async function* answeredRows(
  db: Db,
  { revision, pass }: Answers,
  onUnasked?: () => void,
): AsyncGenerator<AnsweredRow> {
  const { jobId, passes } = revision;
  const makeQuestion = questionMaker(pass.brief);
  const reader = {
    jobId,
    brief: pass.brief,
    limits: stepOptions((await getJob(db, jobId)).options, pass.name),
  };
  for await (const page of fingerprinted(db, jobId, pass)) {
    const corrected = page.filter(({ origin }) => origin === 'correction');
    const keys = new Map(corrected.map((row) => [row.index, makeQuestion(row).key]));
    const originals = await answersBeforeCorrection(db, reader, [...keys.values()]);
    for (const row of page) {
      if (!(hasAnswer(row) || row.status === 'failed') || row.carried !== null) continue;
      const key = keys.get(row.index);
      const own = key === undefined ? row : originals.get(key.toString('hex'));
      if (own === undefined) onUnasked?.();
      else
        yield {
          ...row,
          key: own.key,
          answeredBy: own.answeredBy,
          answer: own.output,
          hasFailed: own.answeredBy === null,
        };
    }
  }
  const before = passes.slice(0, pass.step);
  if (pass.kind === 'groups' || before.some(({ kind }) => kind === 'groups')) return;
  for (const earlier of before.filter(({ kind, failed }) => kind !== 'labels' && failed > 0))
    for await (const page of fingerprinted(db, jobId, earlier, 'failed'))
      for (const row of page)
        if (reachingVariables(row, revision.steps.slice(earlier.step, pass.step + 1)) !== null)
          yield { ...row, answer: null, hasFailed: true };
}

/** What a row is about: its item, its text, or else its columns. */
export function subjectOf({ derived, text, fields }: StepRow): string {
  return asText(derived?.scope.item ?? (text || fields));
}

export function exampleOf(row: StepRow): Example {
  return { index: row.index, id: row.id, text: clip(oneLine(subjectOf(row).slice(0, 1000)), 200) };
}
