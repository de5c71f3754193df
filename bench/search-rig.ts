/** What the two search benchmarks share. */
import { execFile } from 'node:child_process';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { Session } from '../client/session.js';
import { settingsOf } from '../workers/stack/connect.js';
import { type Rig, withRig } from './rig.js';

export interface Message {
  id: string;
  conversation: string;
  role: string;
  text: string;
}

export interface Question {
  question: string;
  conversation?: string;
}

export interface Answer {
  /** Of the first ten hits. */
  ids: (string | null)[];
  seconds: number;
}

export function readJsonl<Row>(path: string): Row[] {
  const bytes = path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path);
  return bytes
    .toString()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export function jsonl(rows: object[]): string {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join('');
}

export function withSession<T>(use: (rig: Rig, session: Session) => Promise<T>): Promise<T> {
  return withRig(async (rig) => {
    const stack = JSON.parse((await rig.stint(['up', '--json'])).stdout);
    const session = await Session.open(await settingsOf(stack), process.env);
    return use(rig, session).finally(() => session.close());
  });
}

export async function timed<Value>(work: () => Promise<Value>): Promise<{ value: Value; seconds: number }> {
  const started = performance.now();
  return { value: await work(), seconds: (performance.now() - started) / 1000 };
}

export function milliseconds(seconds: number): string {
  return `${(1000 * seconds).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
}

interface Fts5Run {
  version: string;
  indexSeconds: number;
  bytes: number;
  answers: Answer[];
}

/** Null, after saying why, on a machine whose Python lacks it. */
export async function runFts5(
  rig: Rig,
  messagesPath: string,
  questions: Question[],
): Promise<Fts5Run | null> {
  const [asked, database] = [rig.path('questions.jsonl'), rig.path('fts5.db')];
  writeFileSync(asked, jsonl(questions));
  const script = fileURLToPath(new URL('peers/fts5.py', import.meta.url));
  try {
    const { stdout } = await promisify(execFile)('python3', [script, messagesPath, asked, database]);
    return { ...JSON.parse(stdout), bytes: statSync(database).size };
  } catch (error) {
    console.log(`  SQLite FTS5 did not run: ${String(error).trim().split('\n').at(-1)}`);
    return null;
  }
}
