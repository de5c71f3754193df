import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Call } from '../../simulator/index.js';
import { answersIn, checkJob, checkSpending, type Evidence, jsonLinesOf } from './evidence.js';

/** In base64. */
export function attachmentsOf({ request }: Call): string[] {
  return request.messages
    .flatMap(({ content }) => (typeof content === 'string' ? [] : content))
    .flatMap((block) => ('source' in block ? [String(block.source.data)] : []));
}

/** Throws unless each image has one line, in order, with what the model said of exactly its bytes. */
export async function checkAttachments(evidence: Evidence & { images: string[] }): Promise<number> {
  const jobId = await checkJob(evidence);
  const answers = answersIn(evidence);
  assert.deepEqual(
    jsonLinesOf(join(evidence.folder, 'results.jsonl')).map(({ index, source, status, output }) => [
      index,
      basename(source),
      status,
      output,
    ]),
    evidence.images.map((path, index) => {
      const bytes = readFileSync(path, 'base64');
      return [index, basename(path), 'ok', answers.to(path, (call) => attachmentsOf(call).join() === bytes)];
    }),
  );
  await checkSpending(evidence.sql, jobId, evidence.calls);
  return answers.repeats;
}
