import { createHash } from 'node:crypto';
import { compileChecker } from '../../core/answers/checker.js';
import { questionMaker } from '../../core/templates/question.js';
import { asText, shownText, type Variables, variablesOf } from '../../core/templates/template.js';
import { finishCarried, reuseAnswers } from '../../db/batch/answers.js';
import { readCorrections } from '../../db/batch/corrections.js';
import { insertPass, insertRevision, type Revision, recount, sealRevision } from '../../db/batch/passes.js';
import { insertRecords, markDuplicates, type NewRecord, packRecord } from '../../db/batch/records.js';
import type { Db } from '../../db/postgres/query.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { PlacedRecord } from '../../schema/batch/record.js';
import type { Options } from '../../schema/jobs/options.js';
import { identityOf } from './corrections.js';
import type { Kept } from './records.js';
import { withinTemplateTime } from './template-time.js';

const CHUNK_RECORDS = 1000;
const CHUNK_CHARACTERS = 4 << 20;
const NOT_SENT = 'its conversation has left the input, so it is never sent; --prune removes it';

export interface Destination {
  tx: Db;
  jobId: string;
  brief: Brief;
  options: Options;
  previous: Revision | undefined;
  /** Make a revision even if the input and the brief are the same. */
  mustRevise: boolean;
}

export interface StoredRevision {
  /** False if the revision is the same as the previous one, in which case the caller rolls it back. */
  isNew: boolean;
  /** Records with a person's correction, and those whose correction fails the present checks. */
  corrected: number;
  unfit: number;
}

/** Streams records into a new revision, each with the key of its request, and finishes those already answered. */
export async function storeRevision(
  records: AsyncIterable<PlacedRecord & Kept>,
  to: Destination,
): Promise<StoredRevision> {
  const { tx, jobId, brief, options, previous } = to;
  const [makeQuestion, checker] = [withinTemplateTime(questionMaker(brief)), await compileChecker(brief)];
  const corrections = await readCorrections(tx, jobId);
  const revisionId = await insertRevision(tx, jobId, (previous?.number ?? 0) + 1);
  const passId = await insertPass(tx, revisionId, 'records', brief);
  const writer = new ChunkWriter((chunk) => insertRecords(tx, jobId, passId, chunk));
  const groups = new Map<string, number>();
  const digest = createHash('sha256');
  const tally = { corrected: 0, unfit: 0 };

  try {
    for await (const record of records) {
      const variables = variablesOf(record);
      const keyed = makeQuestion(record, variables);
      const correction =
        corrections.size === 0 ? undefined : corrections.get(identityOf(record).toString('hex'));
      const isFit =
        correction !== undefined && 'output' in checker.accept(correction.output, shownText(keyed.question));
      if (correction !== undefined) tally[isFit ? 'corrected' : 'unfit']++;

      const group = groupOf(record, variables, options);
      if (group !== '' && !groups.has(group)) groups.set(group, groups.size);
      const groupIndex = groups.get(group) ?? null;
      const { carriedKey } = record;
      const key = isFit ? correction.key : (carriedKey ?? keyed.key);
      const carried = carriedKey && (isFit || key.equals(keyed.key) ? 'same-brief' : 'earlier-brief');
      const empty = !isFit && (carried === 'earlier-brief' ? record.text.trim() === '' : keyed.empty);
      const packed = packRecord(record, {
        key,
        empty,
        tokens: keyed.tokens,
        groupIndex,
        corrected: isFit,
        carried,
      });
      const { id, source, conversation, role, time } = record;
      const rest =
        JSON.stringify([id, source, conversation, role, time, group, packed.textField]) + packed.fields;
      digest
        .update(keyed.key)
        .update(packed.hash)
        .update(rest + (carried ?? ''));
      await writer.add(packed, record.text.length + rest.length);
    }
    await writer.flush();
  } finally {
    await writer.idle();
  }

  const sealed = {
    digest: digest.digest(),
    groupBy: groups.size === 0 ? null : (options.groupBy ?? 'conversation'),
  };
  if (!to.mustRevise && previous?.digest.equals(sealed.digest)) return { isNew: false, ...tally };
  await sealRevision(tx, revisionId, sealed);
  await markDuplicates(tx, passId);
  await reuseAnswers(tx, { jobId, brief, limits: options }, passId);
  if (previous !== undefined) await finishCarried(tx, jobId, passId, NOT_SENT);
  await recount(tx, passId);
  return { isNew: true, ...tally };
}

/** Empty for a record that is in no group. Unless a field is named, only chat exports are grouped. */
function groupOf(record: PlacedRecord & Kept, variables: Variables, { index, groupBy }: Options): string {
  if (index === false || (groupBy === undefined && record.chat === null)) return '';
  // A group's summary would send the answers of records that have left the input along with the others.
  if (record.carriedKey !== undefined && (groupBy ?? 'conversation') !== 'conversation') return '';
  return asText(variables[groupBy ?? 'conversation']).trim();
}

/** Writes one chunk while the next is read. */
class ChunkWriter {
  readonly #write: (chunk: NewRecord[]) => Promise<void>;
  #chunk: NewRecord[] = [];
  #characters = 0;
  #writing: Promise<void> = Promise.resolve();

  constructor(write: (chunk: NewRecord[]) => Promise<void>) {
    this.#write = write;
  }

  async add(record: NewRecord, characters: number): Promise<void> {
    this.#chunk.push(record);
    this.#characters += characters;
    if (this.#chunk.length >= CHUNK_RECORDS || this.#characters >= CHUNK_CHARACTERS) await this.flush();
  }

  async flush(): Promise<void> {
    await this.#writing;
    this.#writing = this.#write(this.#chunk);
    // Its failure is thrown by the next flush, or by `idle`.
    this.#writing.catch(() => {});
    this.#chunk = [];
    this.#characters = 0;
  }

  idle(): Promise<void> {
    return this.#writing;
  }
}
