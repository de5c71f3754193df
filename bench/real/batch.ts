import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { SLOTS } from '../../test/real/llama.js';
import { withRig } from '../rig.js';
import { type Item, type Lab, PATIENCE_SECONDS, parseLines } from './lab.js';

export interface Batch {
  calls: number;
  results: { index: number; id: string; status: string; output: string | null; error: string | null }[];
}

/** `stint run` with the default brief, on a stack of its own, so that no answer is reused. */
export function runBatch(lab: Lab, records: Item[], flags: string[]): Promise<Batch> {
  return withRig(async (rig) => {
    const [input, out] = [rig.path('in.jsonl'), rig.path('out')];
    writeFileSync(input, records.map(({ id, text }) => `${JSON.stringify({ id, text })}\n`).join(''));
    const limits = ['--concurrency', String(SLOTS), '--timeout', String(PATIENCE_SECONDS)];
    const command = rig.start(
      ['run', input, '--out', out, '--json', '--model', lab.model, ...limits, ...flags],
      {
        env: { ANTHROPIC_BASE_URL: lab.endpoint },
      },
    );
    const [status, [code]] = await Promise.all([text(command.stdout), once(command, 'exit')]);
    // Failed records, which are exit code 4, are part of the result.
    if (code !== 0 && code !== 4) throw new Error(`stint run exited with ${code}: ${status}`);
    return {
      calls: JSON.parse(status).spend.calls,
      results: parseLines(readFileSync(`${out}/results.jsonl`, 'utf8')),
    };
  });
}
