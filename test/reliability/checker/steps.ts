import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { answersIn, checkFiles, checkJob, checkSpending, type Evidence, jsonLinesOf } from './evidence.js';

/**
 * Throws unless a complete job of three steps kept every guarantee: `list` gives each record a list, `part` answers each
 * element, and `whole` sums those answers up. It works out every row from the input and from what the model said.
 */
export async function checkSteps(evidence: Evidence & { input: string }): Promise<number> {
  const jobId = await checkJob(evidence);
  const answers = answersIn(evidence);
  const showing = (...values: string[]) =>
    answers.to(values[0], ({ text }) => values.every((value) => text.includes(`${value}\n`)));
  const source = basename(evidence.input);
  const line = (index: number, id: string, output: unknown, lineage: object) =>
    JSON.stringify({ index, id, source, status: 'ok', output, duplicateOf: null, error: null, ...lineage });

  const lists = jsonLinesOf(evidence.input).map(({ id, text }) => ({
    id,
    output: JSON.parse(showing(text)),
  }));
  const items = lists.flatMap(({ id, output }, parent) =>
    output.parts.map((item: string) => ({ id, output: showing(item), lineage: { from: [parent], item } })),
  );
  const [group] = jsonLinesOf(`${evidence.folder}/results.jsonl`);
  const { output, from, count, failed } = group;
  assert.deepEqual(
    { output, from, count, failed },
    {
      output: showing(...items.map((item) => item.output)),
      from: [...items.keys()],
      count: items.length,
      failed: 0,
    },
  );

  const files = {
    'steps/list.jsonl': lists.map(({ id, output }, index) => line(index, id, output, { from: [index] })),
    'steps/part.jsonl': items.map(({ id, output, lineage }, index) => line(index, id, output, lineage)),
    'steps/whole.jsonl': [JSON.stringify(group)],
    'results.jsonl': [JSON.stringify(group)],
  };
  await checkFiles(evidence, jobId, new Map(Object.entries(files)));
  await checkSpending(evidence.sql, jobId, evidence.calls);
  return answers.repeats;
}
