/** How many of the first ten hits are right, for questions whose right messages are known. */
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { search } from '../client/results/search/index.js';
import { count, sum } from '../core/text/counts.js';
import { median } from './rig.js';
import {
  type Answer,
  jsonl,
  type Message,
  milliseconds,
  type Question,
  readJsonl,
  runFts5,
  timed,
  withSession,
} from './search-rig.js';

const HITS = 10;

/**
 * `questions` is a folder with meetings.jsonl (id, conversation, role, text) and questions.jsonl (conversation,
 * question, and the ids that are `right`), which may be gzipped. Each conversation is searched by itself.
 */
export async function searchQualityBenchmark({ questions: folder }: { questions?: string }): Promise<void> {
  if (folder === undefined) return console.log('  Skipped: name a folder of questions with --questions.');
  const read = <Row>(name: string): Row[] =>
    readJsonl(join(folder, existsSync(join(folder, name)) ? name : `${name}.gz`));
  const messages = read<Message>('meetings.jsonl');
  const questions = read<Question & { right: string[] }>('questions.jsonl');

  function report(name: string, answers: Answer[]): void {
    const right = sum([...questions.entries()], ([at, { right }]) =>
      sum(answers[at]?.ids ?? [], (id) => Number(id !== null && right.includes(id))),
    );
    const time = milliseconds(median(answers.map(({ seconds }) => seconds)));
    console.log(
      `  ${name}: ${(right / HITS / questions.length).toFixed(3)} of the first ten are right; ${time} a question`,
    );
  }

  console.log(`  ${count(questions.length)} questions about ${count(messages.length)} messages`);
  await withSession(async (rig, session) => {
    const [input, job] = [rig.path('messages.jsonl'), rig.path('index')];
    writeFileSync(input, jsonl(messages));
    await rig.stint(['run', input, '--out', job, '--model', 'extractive']);
    const fts5 = await runFts5(rig, input, questions);
    if (fts5 !== null) report(`SQLite ${fts5.version} FTS5`, fts5.answers);

    for (const similar of [false, true]) {
      const ready = await timed(() => search(session, { query: 'first', job, similar }));
      const answers: Answer[] = [];
      for (const { question: query, conversation } of questions) {
        const { value, seconds } = await timed(() =>
          search(session, { query, job, conversation, similar, limit: HITS }),
        );
        answers.push({ ids: value.map(({ id }) => id), seconds });
      }
      report(similar ? 'Stint with --similar' : 'Stint by words', answers);
      if (!similar) continue;
      const command = await rig.stint(['search', questions[0]?.question ?? '', '--similar']);
      console.log(
        `  embedding took ${ready.seconds.toFixed(0)} s; the command with --similar takes ${command.seconds.toFixed(2)} s`,
      );
    }
  });
}
