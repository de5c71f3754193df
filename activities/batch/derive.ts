/** Makes a step's rows from those of the step before, in a pass that stints then work on like any other. */

import { StintError } from '../../core/errors.js';
import { sha256 } from '../../core/hash.js';
import { stepOptions } from '../../core/steps/compile.js';
import { correctionFinder } from '../../core/steps/corrections.js';
import type { Grouping, GroupRow, Member } from '../../core/steps/grouping.js';
import { NO_RECORD, stepGrouping } from '../../core/steps/grouping.js';
import { indexGrouping } from '../../core/steps/index-preset.js';
import { discoveryQuestion, frozenFor, LabelSample, labelSetOf, labelsOf } from '../../core/steps/labels.js';
import { reachingVariables, rowsFrom } from '../../core/steps/rows.js';
import { questionMaker } from '../../core/templates/question.js';
import { asText, shownText } from '../../core/templates/template.js';
import { insertAnswers } from '../../db/batch/answers.js';
import { readCorrections } from '../../db/batch/corrections.js';
import type { ExportedRecord } from '../../db/batch/export.js';
import { exportedRecords } from '../../db/batch/export.js';
import type { Membership } from '../../db/batch/groups.js';
import { collectGroups, earlierGroupKeys } from '../../db/batch/groups.js';
import { readLabelSets, saveLabelSet } from '../../db/batch/label-sets.js';
import type { Revision } from '../../db/batch/passes.js';
import { getRevision, insertPass, isDone } from '../../db/batch/passes.js';
import type { Filing, NewRecord } from '../../db/batch/records.js';
import { NO_KEY, packRecord } from '../../db/batch/records.js';
import { readFinished } from '../../db/batch/results.js';
import { openPass, writeRows } from '../../db/batch/row-writer.js';
import type { AnswerEntry } from '../../db/calls/commit.js';
import type { Job } from '../../db/jobs/jobs.js';
import { getJob, inEpoch, lockJob, pauseJob } from '../../db/jobs/jobs.js';
import type { Db, Ledger } from '../../db/postgres/query.js';
import { only } from '../../db/postgres/query.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Step } from '../../schema/batch/steps.js';
import type { RecordStatus } from '../../schema/jobs/status.js';

/** Thrown to roll a derivation back. */
class Superseded extends Error {}

interface Derivation {
  tx: Db;
  job: Job;
  revision: Revision;
  step: Step;
}

/** A row before it has its key. */
type Draft = GroupRow & { skipped?: boolean };

/** Derives every step that is ready. Null if the job was interrupted or paused meanwhile. */
export async function deriveSteps(ledger: Ledger, job: Job, given: Revision): Promise<Revision | null> {
  for (let revision = given; ; revision = await getRevision(ledger.db, revision.id)) {
    const { steps, passes, retry } = revision;
    const step = steps[passes.length];
    if (step === undefined || retry !== undefined || !passes.every(isDone)) return revision;
    if (passes.at(-1)?.kind === 'labels' && passes.at(-1)?.failed) {
      const message = `The model proposed no usable labels for the step ${step.name}.`;
      const remedy =
        'The status of the job gives the cause. Resume the job to ask again, or list the labels in the job file.';
      await pauseJob(ledger.db, job.id, { code: 'discovery-failed', message, remedy }, inEpoch(job.epoch));
      return null;
    }
    try {
      await ledger.transaction((tx) => derive({ tx, job, revision, step }));
    } catch (error) {
      if (error instanceof Superseded) return null;
      throw error;
    }
  }
}

async function derive(derivation: Derivation): Promise<void> {
  const { tx, job, revision } = derivation;
  const step = { ...derivation.step, brief: await briefWithLabels(derivation) };
  const { name, kind, brief } = step;
  const passId = await insertPass(tx, {
    revisionId: revision.id,
    step: revision.passes.length,
    name,
    kind,
    brief,
  });
  const drafts = { records: singleRows, rows: singleRows, groups: groupRows, labels: labelsRow }[kind]({
    ...derivation,
    step,
  });
  const counted: AnswerEntry[] = [];
  await writeRows(tx, job.id, passId, keyed({ ...derivation, step }, drafts, counted));
  // The job is locked only now, so that a long derivation holds up no control. Any change to the source rows starts an epoch.
  if ((await lockJob(tx, job.id)).epoch !== job.epoch) throw new Superseded();
  await insertAnswers(tx, job.id, counted);
  const notSent = revision.plan === null ? 'its summary has been deleted' : null;
  await openPass(
    tx,
    { jobId: job.id, brief, limits: stepOptions(job.options, brief.labelsFor ?? name) },
    passId,
    notSent,
  );
}

/** Freezes the labels that the step before has proposed, unless the step has some already. */
async function briefWithLabels({ tx, job, revision, step }: Derivation): Promise<Brief> {
  const { name, discover, brief } = step;
  const proposals = revision.passes.at(-1);
  if (name === null || discover === undefined || proposals === undefined) return brief;
  let set = frozenFor(step, (await readLabelSets(tx, job.id)).get(name));
  const [proposal] = set === undefined ? await readFinished(tx, proposals, 0) : [];
  if (proposal?.output) {
    set = labelSetOf(proposal.output, discover);
    await saveLabelSet(tx, job.id, name, set);
  }
  return set === undefined ? brief : { ...brief, ...labelsOf(set.labels) };
}

async function* sourcePages(
  { tx, job, revision }: Derivation,
  step: number,
  status?: RecordStatus,
): AsyncGenerator<ExportedRecord[]> {
  for await (const page of exportedRecords(tx, job.id, only(revision.passes.slice(step)), status)) {
    if ((await getJob(tx, job.id)).epoch !== job.epoch) throw new Superseded();
    yield page;
  }
}

async function* singleRows(derivation: Derivation): AsyncGenerator<Draft> {
  const { step, revision } = derivation;
  const source = only(revision.steps.slice(step.source));
  // A document that could not be read fails in the first step that has lines.
  for await (const page of sourcePages(derivation, step.source))
    for (const parent of page)
      if (source.isInput && parent.error !== null)
        yield {
          ...parent,
          derived: { from: [parent.index], scope: {} },
          error: parent.error,
          output: undefined,
          carried: undefined,
        };
      else for (const { row, skipped } of rowsFrom(step, source, parent)) yield { ...row, skipped };
}

async function* groupRows(derivation: Derivation): AsyncGenerator<Draft> {
  const { tx, step, revision } = derivation;
  const source = only(revision.steps.slice(step.source));
  const grouping =
    revision.plan === null ? indexGrouping(step, source) : await withFailures(derivation, source);
  const numbers = new Map<string, number>();
  const numberOf = ({ group }: Member): number =>
    numbers.get(group) ?? numbers.set(group, numbers.size).size - 1;
  async function* memberships(): AsyncGenerator<Membership[]> {
    for await (const page of sourcePages(derivation, step.source))
      yield page.flatMap((parent) =>
        grouping
          .membersOf(parent)
          .map((member) => ({ group: numberOf(member), index: parent.index, line: member.line })),
      );
  }
  let names: string[] | undefined;
  for await (const { group, from, lines } of collectGroups(tx, memberships())) {
    names ??= [...numbers.keys()];
    yield grouping.rowOf(names[group] ?? '', from, lines);
  }
}

/** A row that failed in any step since the last `by` is missing from some group. */
async function withFailures(derivation: Derivation, source: Step): Promise<Grouping> {
  const { revision, step } = derivation;
  const grouping = stepGrouping(step, source);
  const since = revision.passes.findLastIndex(({ kind }) => kind === 'groups');
  for (const pass of revision.passes.slice(Math.max(0, since)).filter(({ failed }) => failed > 0))
    for await (const page of sourcePages(derivation, pass.step, 'failed'))
      for (const row of page)
        grouping.addFailed(
          reachingVariables(row, revision.steps.slice(pass.step, revision.passes.length + 1)),
        );
  return grouping;
}

/** One row, whose text is a sample of what the next step will label. None if its labels are frozen, or it has no rows. */
async function* labelsRow(derivation: Derivation): AsyncGenerator<Draft> {
  const { tx, job, revision, step } = derivation;
  const next = only(revision.steps.slice(revision.passes.length + 1));
  if (frozenFor(next, (await readLabelSets(tx, job.id)).get(next.name ?? '')) !== undefined) return;
  const makeQuestion = questionMaker(next.brief);
  const sample = new LabelSample();
  let instruction: string | undefined;
  for await (const row of singleRows(derivation)) {
    const made = row.skipped ? null : unlessTemplateFails(() => makeQuestion({ ...row, index: 0 }));
    if (made === null || typeof made === 'string' || made.empty) continue;
    instruction ??= made.question.instruction;
    sample.add(shownText(made.question));
  }
  if (instruction === undefined) return;
  const question = discoveryQuestion(instruction, step.discover ?? 0);
  yield { ...NO_RECORD, text: sample.text, fields: {}, derived: { from: [], scope: {}, question } };
}

/** Numbers the rows, and gives each the key of its request. `counted` collects the answers that code has made. */
async function* keyed(
  { tx, job, step }: Derivation,
  drafts: AsyncIterable<Draft>,
  counted: AnswerEntry[],
): AsyncGenerator<NewRecord> {
  const makeQuestion = questionMaker(step.brief);
  const corrections = step.name === null ? new Map() : await readCorrections(tx, job.id);
  const correctionOf = await correctionFinder(step, corrections);
  let earlierKeys: Map<string, Buffer> | undefined;
  let index = 0;
  for await (const { skipped, error, output, carried, ...draft } of drafts) {
    const row = { ...draft, index: index++ };
    const made = skipped ? undefined : (error ?? unlessTemplateFails(() => makeQuestion(row)));
    if (made === undefined || typeof made === 'string') {
      yield packRecord(row, { key: NO_KEY, empty: false, tokens: 0, groupIndex: null, skipped, error: made });
      continue;
    }
    const filing: Filing = {
      key: made.key,
      empty: made.empty,
      tokens: made.tokens,
      retrieved: made.retrieved,
      error: made.error,
      groupIndex: null,
    };
    const correction = correctionOf(row, made.question);
    if (typeof correction === 'object')
      Object.assign(filing, { key: correction.key, empty: false, corrected: true });
    else if (carried !== undefined) {
      // A conversation that has left the input keeps the last summary that it had, and is never sent.
      earlierKeys ??= await earlierGroupKeys(tx, job.id);
      const key = earlierKeys.get(row.id ?? '');
      Object.assign(filing, { key: key ?? made.key, empty: !key, carried });
    } else if (output !== undefined) {
      filing.key = sha256('counts', asText(output));
      counted.push({ key: filing.key, output });
    }
    yield packRecord(row, filing);
  }
}

/** A template that fails on one derived row fails that row, with the reason as a string. */
function unlessTemplateFails<T>(render: () => T): T | string {
  try {
    return render();
  } catch (error) {
    if (error instanceof StintError) return error.message;
    throw error;
  }
}
