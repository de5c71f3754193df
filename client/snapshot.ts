import { createHash } from 'node:crypto';
import type { Db } from '../db/connection.js';
import { insertRecords, type NewRecord } from '../db/records.js';
import { type Brief, keyMaker } from '../schema/brief.js';
import { messageOf, usageError } from '../schema/errors.js';
import { compilePrompt, isBlank, snakeCase, variablesOf } from '../schema/prompt.js';
import type { InputRecord } from '../schema/record.js';

const CHUNK_RECORDS = 2000;
const CHUNK_CHARACTERS = 4 << 20;

export interface Destination {
  tx: Db;
  jobId: string;
  passId: number;
  brief: Brief;
}

/** Streams records into a pass, each with the key of its request. Returns a digest of them all. */
export async function snapshot(records: AsyncIterable<InputRecord>, to: Destination): Promise<Buffer> {
  const prompt = compilePrompt(to.brief.prompt);
  const keyOf = keyMaker(to.brief);
  const digest = createHash('sha256');
  const unseen = new Set(prompt.variables);
  let fieldNames: string[] = [];
  let chunk: NewRecord[] = [];
  let characters = 0;
  // One chunk is written while the next is read.
  let writing: Promise<void> = Promise.resolve();

  async function flush(): Promise<void> {
    await writing;
    writing = insertRecords(to.tx, to.jobId, to.passId, chunk);
    writing.catch(() => {});
    chunk = [];
    characters = 0;
  }

  try {
    for await (const record of records) {
      const variables = variablesOf(record);
      for (const name of unseen) if (name in variables) unseen.delete(name);
      if (record.index === 0) fieldNames = Object.keys(record.fields);
      const question = applying(record, () => prompt.apply(variables));
      const key = keyOf(question);
      const whole = JSON.stringify(record);
      digest.update(key).update(whole);
      chunk.push({ ...record, key, empty: isBlank(question) });
      characters += whole.length;
      if (chunk.length >= CHUNK_RECORDS || characters >= CHUNK_CHARACTERS) await flush();
    }
    await flush();
  } finally {
    await writing;
  }

  if (unseen.size > 0) {
    const names = new Set([
      'text',
      ...fieldNames.map(snakeCase),
      'id',
      'source',
      'conversation',
      'role',
      'time',
    ]);
    throw usageError(
      'unknown-variable',
      `The prompt uses ${[...unseen].map((name) => `{{ ${name} }}`).join(' and ')}, which no record has.`,
      `Use one of: ${[...names].filter(Boolean).join(', ')}.`,
    );
  }
  return digest.digest();
}

function applying<T>(record: InputRecord, apply: () => T): T {
  try {
    return apply();
  } catch (error) {
    const where = `record ${record.index} of ${record.source}`;
    throw usageError(
      'bad-prompt',
      `The prompt fails on ${where}: ${messageOf(error)}`,
      'Correct the template.',
    );
  }
}
