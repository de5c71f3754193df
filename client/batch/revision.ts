import { createHash } from 'node:crypto';
import { usageError } from '../../core/errors.js';
import { sha256 } from '../../core/hash.js';
import { limitsOfPass } from '../../core/jobs/limits.js';
import { stepOptions } from '../../core/steps/compile.js';
import { correctionFinder } from '../../core/steps/corrections.js';
import { matches } from '../../core/steps/rows.js';
import { briefTokens } from '../../core/templates/brief.js';
import { questionMaker } from '../../core/templates/question.js';
import { asText, compilePrompt, type Variables, variablesOf } from '../../core/templates/template.js';
import { estimateTokens } from '../../core/text/tokens.js';
import { readCorrections } from '../../db/batch/corrections.js';
import { readLabelSets } from '../../db/batch/label-sets.js';
import { insertRevision, type Revision, sealRevision } from '../../db/batch/passes.js';
import type { Filing } from '../../db/batch/records.js';
import { type NewRecord, NO_KEY, packRecord } from '../../db/batch/records.js';
import { type LargeInput, openPass, writeInput } from '../../db/batch/row-writer.js';
import type { Db } from '../../db/postgres/query.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { StepRow } from '../../schema/batch/record.js';
import type { Step } from '../../schema/batch/steps.js';
import type { Options } from '../../schema/jobs/options.js';
import { withAttached } from './attachments.js';
import type { InputRow, Kept } from './records.js';
import { withinTemplateTime } from './template-time.js';

const NOT_SENT = 'its conversation has left the input, so it is never sent; --prune removes it';

export interface StoredRevision {
  /** False if the revision is the same as the previous one, in which case the caller rolls it back. */
  isNew: boolean;
  /** Records with a person's correction, and those whose correction fails the present checks. */
  corrected: number;
  unfit: number;
}

export interface Destination {
  tx: Db;
  jobId: string;
  brief: Brief;
  /** Null for a plain batch. */
  plan: Step[] | null;
  options: Options;
  previous: Revision | undefined;
  /** Make a revision even if the input and the brief are the same. */
  mustRevise: boolean;
  large?: LargeInput;
}

/** Streams records into a new revision, each with the key of its request, and finishes those already answered. */
export async function storeRevision(
  records: AsyncIterable<InputRow>,
  to: Destination,
): Promise<StoredRevision> {
  const { tx, jobId, brief, plan, options, previous } = to;
  const { name = null, isInput, where } = plan?.[0] ?? {};
  const makeQuestion = withinTemplateTime(questionMaker(brief));
  const correctionOf = await correctionFinder({ name, brief }, await readCorrections(tx, jobId));
  const revisionId = await insertRevision(tx, jobId, (previous?.number ?? 0) + 1);
  const groups = new Map<string, number>();
  const digest = createHash('sha256');
  const tally = { corrected: 0, unfit: 0 };

  /** `own` is the key that the brief gives the record, whatever it is filed under. */
  function filingOf(record: InputRow, variables: Variables): Omit<Filing, 'groupIndex'> & { own: Buffer } {
    if (record.error !== undefined)
      return { key: NO_KEY, own: sha256(record.error), empty: false, tokens: 0, error: record.error };
    if (isInput || !matches(where, variables)) {
      // A later step's changes are told from this key, though it names no request.
      const key = sha256(
        JSON.stringify([record.text, record.fields, record.context]) + (record.attached?.hash ?? ''),
      );
      return { key, own: key, empty: false, skipped: true, tokens: estimateTokens(record.text) };
    }
    const { key: own, question, empty, tokens, retrieved, error } = makeQuestion(record, variables);
    if (error !== undefined) return { key: NO_KEY, own, empty, tokens, error };
    const correction = correctionOf(record, question);
    if (correction !== undefined) tally[correction === 'unfit' ? 'unfit' : 'corrected']++;
    const { carriedKey } = record;
    if (typeof correction === 'object')
      return {
        key: correction.key,
        own,
        empty: false,
        tokens,
        corrected: true,
        carried: carriedKey && 'same-brief',
      };
    if (carriedKey === undefined || carriedKey.equals(own))
      return { key: own, own, empty, tokens, retrieved, carried: carriedKey && 'same-brief' };
    return { key: carriedKey, own, empty: record.text.trim() === '', tokens, carried: 'earlier-brief' };
  }

  const steps = plan ?? [{ name, brief, kind: 'records' }];
  const readers = steps.filter((step) => compilePrompt(step.brief.prompt).readsText);
  const room = Math.min(
    ...readers.map((step) => limitsOfPass(options, step).windowTokens - briefTokens(step.brief)),
  );
  /** A group's lines and a sample for labels are text, in which a scan would count as blank. */
  function attach(record: InputRow): Promise<InputRow> {
    const step = plan?.find(
      (each) => readers.includes(each) && (each.by ?? each.discover) !== undefined && each.name !== null,
    );
    if (step === undefined) return withAttached(record, room);
    throw usageError(
      'bad-steps',
      `${record.source} is an image or a scan, and the step ${step.name} needs the text of many records at once.`,
      'Add a step before it that describes each record, and show that in place of {{ text }}.',
    );
  }

  async function* rows(): AsyncGenerator<NewRecord> {
    for await (const given of records) {
      const record = given.attachment === undefined ? given : await attach(given);
      const variables = variablesOf(record);
      const filing = filingOf(record, variables);
      const group = plan === null ? groupOf(record, variables, options) : '';
      if (group !== '' && !groups.has(group)) groups.set(group, groups.size);
      const packed = packRecord(record, Object.assign(filing, { groupIndex: groups.get(group) ?? null }));
      const { id, source, conversation, role, time } = record;
      const rest =
        JSON.stringify([id, source, conversation, role, time, group, packed.textField]) + packed.fields;
      digest
        .update(filing.own)
        .update(packed.hash)
        .update(rest + (filing.carried ?? ''));
      packed.blocks = record.blocks;
      yield packed;
    }
  }

  const passId = await writeInput(tx, jobId, { revisionId, kind: 'records', name, brief }, rows(), to.large);
  if (plan !== null) {
    const edited = [...(await readLabelSets(tx, jobId))].filter(([, set]) => set.isEdited);
    digest.update(JSON.stringify([plan, edited]));
  }
  const sealed = {
    digest: digest.digest(),
    plan,
    groupBy: groups.size === 0 ? null : (options.groupBy ?? 'conversation'),
  };
  if (!to.mustRevise && previous?.digest.equals(sealed.digest)) return { isNew: false, ...tally };
  await sealRevision(tx, revisionId, sealed);
  await openPass(
    tx,
    { jobId, brief, limits: stepOptions(options, name) },
    passId,
    previous ? NOT_SENT : null,
  );
  return { isNew: true, ...tally };
}

/** Empty for a record that is in no group. Unless a field is named, only chat exports are grouped. */
function groupOf(record: StepRow & Kept, variables: Variables, { index, groupBy }: Options): string {
  if (index === false || (groupBy === undefined && record.chat === null)) return '';
  // A group's summary would send the answers of records that have left the input along with the others.
  if (record.carriedKey !== undefined && (groupBy ?? 'conversation') !== 'conversation') return '';
  return asText(variables[groupBy ?? 'conversation']).trim();
}
