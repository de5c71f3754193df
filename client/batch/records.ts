/** What happens to records between the input files and the ledger. */

import type { Revision } from '../../db/batch/passes.js';
import { conversationsOf, streamRecords } from '../../db/batch/records.js';
import type { StoredBlock } from '../../db/calls/blocks.js';
import type { Db } from '../../db/postgres/query.js';
import type { InputRecord, StepRow } from '../../schema/batch/record.js';

/** Of each earlier message, this much of its start and of its end is shown. */
const CONTEXT_ENDS = 400;
const MOST_OPEN_CONVERSATIONS = 10_000;

/** `carriedKey`: its key in the last revision, if its conversation has left the input. */
export type Kept = { carriedKey?: Buffer };

/** A record of the input, ready to be stored. `blocks` hold its attachment. */
export type InputRow = InputRecord & StepRow & Kept & { blocks?: StoredBlock[] };

export interface Carried {
  conversations: number;
}

/** Follows the input with the conversations that the last revision had and whose export has since gone. */
export async function* withCarried(
  records: AsyncIterable<InputRecord>,
  db: Db,
  previous: Revision,
  carried: Carried,
): AsyncGenerator<InputRecord & Kept> {
  const name = (format: string, id: string | null): string => `${format} ${id}`;
  const earlier = await conversationsOf(db, previous.records.id);
  const gone = new Map(earlier.map(({ format, id, indexes }) => [name(format, id), indexes]));
  let index = 0;
  for await (const record of records) {
    if (record.chat !== null) gone.delete(name(record.chat.format, record.conversation));
    index++;
    yield record;
  }

  carried.conversations = gone.size;
  const indexes = [...gone.values()].flat();
  for await (const record of streamRecords(db, previous.jobId, previous.records, indexes))
    yield { ...record, index: index++, carriedKey: record.key };
}

/** Gives each record the `count` before it in its conversation or, lacking one, in its source. */
export async function* withContext(
  records: AsyncIterable<InputRecord & Kept>,
  count: number,
): AsyncGenerator<InputRow> {
  // A table can interleave its conversations. The map's order is that of their last message.
  const recent = new Map<string, string[]>();
  for await (const record of records) {
    if (count === 0) {
      yield placed(record, null);
      continue;
    }
    const name = JSON.stringify(record.conversation ?? [record.source]);
    const before = recent.get(name) ?? [];
    yield placed(record, before.length === 0 ? null : before.join('\n\n'));

    recent.delete(name);
    recent.set(name, record.text.trim() === '' ? before : [...before, contextLine(record)].slice(-count));
    if (recent.size > MOST_OPEN_CONVERSATIONS) recent.delete(recent.keys().next().value as string);
  }
}

/** Spelt out, since a spread that adds a property is several times slower. */
function placed(record: InputRecord & Kept, context: string | null): InputRow {
  const {
    index,
    id,
    source,
    conversation,
    role,
    time,
    text,
    fields,
    chat,
    carriedKey,
    pages,
    attachment,
    error,
  } = record;
  return {
    index,
    id,
    source,
    conversation,
    role,
    time,
    text,
    fields,
    chat,
    carriedKey,
    pages,
    attachment,
    error,
    context,
  };
}

function contextLine({ role, text }: InputRecord): string {
  const shown =
    text.length <= 2 * CONTEXT_ENDS
      ? text
      : `${text.slice(0, CONTEXT_ENDS)} […] ${text.slice(-CONTEXT_ENDS)}`;
  return (role === null ? shown : `${role}: ${shown}`).toWellFormed();
}

/** `count` records spread evenly over a stream of unknown length, holding only a few times that many. */
export async function* spread<Item>(
  items: AsyncIterable<Item>,
  count: number,
  isWanted: (item: Item) => boolean,
): AsyncGenerator<Item> {
  let kept: Item[] = [];
  let stride = 1;
  let seen = 0;
  for await (const item of items) {
    if (!isWanted(item)) continue;
    if (seen++ % stride === 0) kept.push(item);
    if (kept.length < 16 * count) continue;
    kept = kept.filter((_, at) => at % 2 === 0);
    stride *= 2;
  }
  const taken = Math.min(count, kept.length);
  for (let nth = 0; nth < taken; nth++) yield kept[Math.floor(((nth + 0.5) * kept.length) / taken)] as Item;
}
