// Peak memory of reading a large ChatGPT export: npx tsx bench/inputs-memory.ts [megabytes]
// The peak is the whole process's, so it also covers writing the file and running TypeScript.
import { randomUUID } from 'node:crypto';
import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readInputs } from '../inputs/index.js';

const MB = 1024 * 1024;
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

const megabytes = Number(process.argv[2] ?? 2048);
if (!(megabytes > 0)) throw new Error('The size must be a number of megabytes.');
const folder = await mkdtemp(join(tmpdir(), 'stint-bench-'));
try {
  const path = join(folder, 'conversations.json');
  const written = await writeExport(path, megabytes * MB);
  const started = performance.now();
  let records = 0;
  for await (const _ of readInputs([path]).records) records++;
  if (records !== written.messages)
    throw new Error(`Wrote ${written.messages} messages but read ${records}.`);
  const seconds = Math.round((performance.now() - started) / 100) / 10;
  const peakMegabytes = Math.round(process.resourceUsage().maxRSS / 1024);
  console.log(JSON.stringify({ megabytes, ...written, seconds, peakMegabytes }));
} finally {
  await rm(folder, { recursive: true });
}
