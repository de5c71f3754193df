/** How the time of a question, and the time and size of the index, grow with the number of messages. */
import { appendFileSync, writeFileSync } from 'node:fs';
import { sql } from 'drizzle-orm';
import { search } from '../client/results/search/index.js';
import type { Session } from '../client/session.js';
import { count } from '../core/text/counts.js';
import { latestRevision } from '../db/batch/passes.js';
import { insertRecords, NO_KEY, packRecord } from '../db/batch/records.js';
import { only, query } from '../db/postgres/query.js';
import { median, type Plan, type Rig } from './rig.js';
import { megabytes } from './scale.js';
import { jsonl, type Message, milliseconds, readJsonl, runFts5, timed, withSession } from './search-rig.js';

const QUESTIONS = [
  'what is the best way to do this with the time that I have',
  'can you tell me how it works and why it is not the same',
  'what did we say about the people who use it for work',
  'is there a good example of how to make one of these',
  'when would you need more information about a problem',
];
const ROUNDS = 3;
const CONVERSATION_LENGTH = 20;
const LOADED_AT_ONCE = 5000;

/** `messages` is the larger size, and a tenth of it the smaller. */
export async function searchScaleBenchmark({
  input,
  messages = 1_000_000,
}: Pick<Plan, 'input'> & { messages?: number }): Promise<void> {
  const texts = readJsonl<{ text: string }>(input).map(({ text }) => text);
  const [small, large] = [await measure(texts, Math.ceil(messages / 10)), await measure(texts, messages)];
  const growth = Object.entries(large).map(
    ([name, value]) => `${name} ${(value / (small[name] ?? 0)).toFixed(1)} ×`,
  );
  console.log(`  ten times the messages: ${growth.join(', ')}`);
}

function measure(texts: string[], size: number): Promise<Record<string, number>> {
  return withSession(async (rig, session) => {
    const job = await load(rig, session, messageMaker(texts), size);
    const indexing = (await timed(() => search(session, { query: 'first', job }))).seconds;
    const { bytes, terms } = only(
      await query<{ bytes: number; terms: number }>(
        session.ledger.db,
        sql`
          select sum(pg_total_relation_size(relid))::float8 as bytes,
            (select count(*)::int from (select distinct unnest(terms) from stint.search_buckets) listed) as terms
          from pg_stat_user_tables where schemaname = 'stint' and starts_with(relname, 'search_')`,
      ),
    );
    // Or else Postgres would be doing it while the questions are timed.
    await session.ledger.db.execute(sql`vacuum analyze`);

    const [status, command, library]: number[][] = [[], [], []];
    for (const question of Array.from({ length: ROUNDS }, () => QUESTIONS).flat()) {
      status.push((await rig.stint(['status', job])).seconds);
      command.push((await rig.stint(['search', question, '--json'])).seconds);
      library.push((await timed(() => search(session, { query: question }))).seconds);
    }
    const phrase = await rig.stint(['search', '"of the is to and"', '--json']);
    console.log(
      `  ${count(size)} messages, ${count(terms)} terms: indexed in ${indexing.toFixed(1)} s and ${megabytes(bytes)}`,
    );
    console.log(
      `    a question: command ${milliseconds(median(command))}, which is ${(median(command) / median(status)).toFixed(2)} × status (${milliseconds(median(status))}); in process ${milliseconds(median(library))}`,
    );
    console.log(`    a phrase of common words that no message has: command ${phrase.seconds.toFixed(1)} s`);

    const fts5 = await runFts5(
      rig,
      rig.path('messages.jsonl'),
      QUESTIONS.map((question) => ({ question })),
    );
    if (fts5 !== null) {
      const time = milliseconds(median(fts5.answers.map(({ seconds }) => seconds)));
      console.log(
        `    SQLite FTS5: indexed in ${fts5.indexSeconds.toFixed(1)} s and ${megabytes(fts5.bytes)}; a question in process ${time}`,
      );
    }
    return {
      command: median(command),
      'in process': median(library),
      'index time': indexing,
      'index size': bytes,
    };
  });
}

/**
 * Each message is half of one of the input's and half of another. It ends in a made-up name, most often a new
 * one, since a real vocabulary goes on growing.
 */
function messageMaker(texts: string[]): (index: number) => Message {
  let state = 1;
  const random = (): number => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const halves = texts.map((text) => {
    const middle = text.indexOf(' ', text.length >> 1) + 1;
    return [text.slice(0, middle), text.slice(middle)];
  });
  const half = (which: number): string => halves[Math.floor(random() * halves.length)]?.[which] ?? '';
  return (index) => ({
    id: `m${index}`,
    conversation: `c${Math.floor(index / CONVERSATION_LENGTH)}`,
    role: index % 2 === 0 ? 'user' : 'assistant',
    text: `${half(0)}${half(1)} x${Math.floor(1e12 ** random()).toString(36)}`,
  });
}

/** Runs a job of one message, and writes the rest straight into its ledger without summaries. Returns its id. */
async function load(
  rig: Rig,
  { ledger }: Session,
  make: (index: number) => Message,
  size: number,
): Promise<string> {
  const path = rig.path('messages.jsonl');
  writeFileSync(path, jsonl([make(0)]));
  const run = await rig.stint(['run', path, '--out', rig.path('index'), '--model', 'extractive', '--json']);
  const jobId: string = JSON.parse(run.stdout).id;
  const { records: pass } = await latestRevision(ledger.db, jobId);
  const filing = { key: NO_KEY, empty: false, skipped: true, tokens: 0, groupIndex: null };
  const blank = { source: 'messages.jsonl', time: null, fields: {}, chat: null, context: null };
  let inserting: Promise<void> | undefined;
  for (let from = 1; from < size; from += LOADED_AT_ONCE) {
    const messages = Array.from({ length: Math.min(LOADED_AT_ONCE, size - from) }, (_, at) =>
      make(from + at),
    );
    appendFileSync(path, jsonl(messages));
    const rows = messages.map((message, at) =>
      packRecord({ ...blank, ...message, index: from + at }, filing),
    );
    const earlier = inserting;
    inserting = ledger.db.execute(insertRecords(jobId, pass.id, rows)).then(() => {});
    await earlier;
  }
  await inserting;
  await ledger.db.execute(
    sql`update stint.passes set total = ${size}, skipped = ${size - 1} where id = ${pass.id}`,
  );
  return jobId;
}
