/** Records lost, doubled or misnumbered: by a model that keeps its own count, and by Stint. */
import { type Batch, runBatch } from './batch.js';
import { converse, FIRST_NUMBER, TOKENS_A_LINE, type Turn } from './conversation.js';
import { type Item, kept, type Lab, shortMessages } from './lab.js';

const RECORDS = 200;

export async function measureCount(lab: Lab): Promise<void> {
  const records = shortMessages(lab, RECORDS);
  const rows: Record<string, object> = {};
  for (const perTurn of [1, 10]) {
    const turns = await kept(lab, `conversation-${perTurn}`, () => converse(lab, records, perTurn));
    rows[`conversation, ${perTurn} a turn`] = scoreConversation(turns);
  }
  const flags = ['--max-tokens', String(TOKENS_A_LINE)];
  rows.Stint = scoreBatch(records, await kept(lab, 'stint', () => runBatch(lab, records, flags)));
  console.log(`${records.length} records`);
  console.table(rows);
}

/**
 * A turn's lines are matched to its records in order, without reading them. That favours the conversation:
 * a record skipped and another doubled in the same turn go unseen.
 */
function scoreConversation(turns: Turn[]): object {
  const score = { lost: 0, doubled: 0, misnumbered: 0, 'right until': 0 };
  let done = 0;
  for (const { records, reply } of turns) {
    const numbers = linesOf(reply).map((line) => Number(/^\W*(\d+)/.exec(line)?.[1]));
    const isRight = Array.from({ length: records }, (_, at) => numbers[at] === FIRST_NUMBER + done + at);
    score.lost += Math.max(0, records - numbers.length);
    score.doubled += Math.max(0, numbers.length - records);
    score.misnumbered += isRight.slice(0, numbers.length).filter((right) => !right).length;
    if (score['right until'] === done) score['right until'] += [...isRight, false].indexOf(false);
    done += records;
  }
  const lines = turns.flatMap(({ reply }) => linesOf(reply).map((line) => line.replace(/^\W*\d+\W*/, '')));
  return {
    ...score,
    repeats: repeatsIn(lines),
    trims: turns.filter(({ trimmed }) => trimmed).length,
    calls: turns.length,
  };
}

function scoreBatch(records: Item[], { results, calls }: Batch): object {
  const answered = new Set(results.map(({ id }) => id));
  return {
    lost: records.filter(({ id }) => !answered.has(id)).length,
    doubled: results.length - answered.size,
    misnumbered: results.filter(({ index, id }) => records[index]?.id !== id).length,
    repeats: repeatsIn(results.flatMap(({ output }) => output ?? [])),
    'with a tag': results.filter(({ output }) => /<\/?\w+>/.test(output ?? '')).length,
    copied: results.filter(({ index, output }) => output && isCopy(output, records[index])).length,
    'marked failed': results.filter(({ status }) => status === 'failed').length,
    calls,
  };
}

function linesOf(reply: string): string[] {
  return reply.split('\n').filter((line) => line.trim() !== '');
}

/** No two records are the same, so a summary that repeats an earlier one word for word has seldom read its own. */
function repeatsIn(summaries: string[]): number {
  return summaries.length - new Set(summaries).size;
}

function isCopy(summary: string, record: Item | undefined): boolean {
  const letters = (text = ''): string => text.toLowerCase().replace(/\W/g, '');
  return letters(summary) !== '' && letters(record?.text).includes(letters(summary));
}
