import { randomUUID } from 'node:crypto';
import { open } from 'node:fs/promises';
import { withPeak } from './peak.js';
import { withRig } from './rig.js';

const MB = 1024 * 1024;
const EXPORT_MB = 2048;
const SENTENCE = 'The ledger keeps every count, so “the model” never has to.\nCafé, 東京, "quoted". ';

/** Mostly 2 to 40 messages; every thousandth conversation has 2,000. */
function conversation(number: number): { json: string; messages: number } {
  const messages = number % 1000 === 999 ? 2000 : 2 + 2 * (number % 20);
  const ids = Array.from({ length: messages }, () => randomUUID());
  const nodes = ids.map((id, turn) => {
    const message = {
      id,
      author: { role: turn % 2 === 0 ? 'user' : 'assistant', name: null, metadata: {} },
      create_time: 1_750_000_000 + number + turn / 10,
      content: {
        content_type: 'text',
        parts: [`${number}.${turn} ${SENTENCE.repeat(turn % 2 === 0 ? 2 : 16)}`],
      },
      status: 'finished_successfully',
      metadata: { request_id: id },
      recipient: 'all',
    };
    return [id, { id, message, parent: ids[turn - 1] ?? null, children: ids.slice(turn + 1, turn + 2) }];
  });
  const entry = {
    title: `Chat ${number}`,
    mapping: Object.fromEntries(nodes),
    current_node: ids.at(-1),
    id: randomUUID(),
  };
  return { json: JSON.stringify(entry), messages };
}

async function writeExport(path: string, size: number): Promise<{ conversations: number; messages: number }> {
  const file = await open(path, 'w');
  const written = { conversations: 0, messages: 0 };
  for (let bytes = 0; bytes < size; written.conversations++) {
    const { json, messages } = conversation(written.conversations);
    await file.appendFile((bytes === 0 ? '[' : ',') + json);
    bytes += Buffer.byteLength(json) + 1;
    written.messages += messages;
  }
  await file.appendFile(']');
  await file.close();
  return written;
}

/** The peak memory of the command while it loads a large ChatGPT export into the ledger. */
export async function memoryBenchmark(): Promise<void> {
  await withRig(async (rig) => {
    const { path } = rig;
    const { conversations, messages } = await writeExport(path('conversations.json'), EXPORT_MB * MB);
    // An estimate takes the whole snapshot, and then rolls it back.
    const args = ['run', path('conversations.json'), '--out', path('out'), '--estimate', '--json'];
    const { stdout, seconds, bytes } = await withPeak(rig, args);
    const { records } = JSON.parse(stdout);
    if (records !== messages) throw new Error(`Wrote ${messages} messages but loaded ${records}.`);
    const peak = Math.round(bytes / MB);
    console.log(
      `${EXPORT_MB} MB, ${conversations} conversations, ${messages} messages: ${peak} MB at the peak, ${seconds.toFixed(0)} s`,
    );
  });
}
