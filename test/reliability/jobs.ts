/** The jobs that faults are aimed at. Their answers depend on nothing that a fault can change. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { decide } from '../../client/agent/guide.js';
import { readAgentFile } from '../../client/agent/job-file.js';
import { submitAgent } from '../../client/agent/submit.js';
import { submitBatch } from '../../client/batch/submit.js';
import type { Session } from '../../client/session.js';
import type { Options } from '../../schema/jobs/options.js';
import type { JobStatus } from '../../schema/jobs/status.js';
import { longRun, shell, type Use, write } from '../agent/script.js';
import { type Call, defaultAnswer, type Reply, reply } from '../simulator/index.js';
import { recordsOf } from './checker/batch.js';

/** The model refuses a record that says this. */
export const FORBIDDEN = 'Forbidden';

/** Gives a record the same answer alone and in any pack. */
export function answerByText(call: Call, refuses = true): Reply {
  const records = recordsOf(call);
  const willing = records.filter(({ text }) => !(refuses && text.includes(FORBIDDEN)));
  if (records[0]?.id !== undefined)
    return reply.json(Object.fromEntries(willing.map(({ id, text }) => [id, defaultAnswer(text)])));
  return willing.length < records.length
    ? reply.refusal()
    : reply.text(defaultAnswer(records[0]?.text ?? ''));
}

/** Of every eight records one is a duplicate, one is empty and one is refused. `topic` keeps jobs apart. */
export function mixedRecords(topic: string, count: number) {
  return Array.from({ length: count }, (_, n) => {
    const texts: Record<number, string> = { 2: `${topic} ${n - 2}`, 4: ' ', 6: `${FORBIDDEN} ${topic} ${n}` };
    return { id: `r${n}`, role: 'user', text: texts[n % 8] ?? `${topic} ${n}` };
  });
}

export function writeRecords(path: string, records: object[]): string {
  writeFileSync(path, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  return path;
}

export async function startBatch(session: Session, inputs: string[], out: string, options: Options) {
  const submission = await submitBatch(session, {
    inputs,
    out,
    options,
    jobFile: null,
    consent: 'all',
    confirm: async () => true,
  });
  if (submission === null) throw new Error('The job was not started.');
  return submission.jobId;
}

/** Each of these shows if it is done twice, or late. */
function stepOfAgent(n: number): Use[] {
  const steps: Use[] = [
    ['post__send', { to: `reader${n}` }],
    write('notes/latest.txt', `step ${n}\n`),
    ['edit', { path: 'notes/latest.txt', old: 'step', new: 'edited step' }],
    shell(`echo step${n} >> shell.txt`),
  ];
  return [steps[n % steps.length]];
}

/** The steps go round: a write, an edit of it, a command, a mail. `skipped` of them are left out at the start. */
export const agentScript = (steps: number, skipped = 0) => longRun(steps, (n) => stepOfAgent(n + skipped));

/** Starts an agent in `root`. Returns its id, and what the checker needs to know of it. */
export async function startAgent(session: Session, root: string, hasMail = true) {
  const [folder, before] = [join(root, 'workspace'), { 'README.md': 'A project.\n' }];
  mkdirSync(folder);
  for (const [name, text] of Object.entries(before)) writeFileSync(join(folder, name), text);
  const server = fileURLToPath(new URL('../agent/fixtures/post.js', import.meta.url));
  const mcp = hasMail ? { post: { command: process.execPath, args: [server, root] } } : {};
  writeFileSync(
    join(root, 'agent.yaml'),
    stringify({ kind: 'agent', brief: 'Do the work.', checks: 'none', mcp }),
  );
  const file = readAgentFile(join(root, 'agent.yaml'));
  const { jobId } = await submitAgent(session, { file, workspace: folder, options: {}, consent: 'all' });
  return { jobId, folder, before, sent: join(root, 'sent.txt') };
}

/** Does as a person would with a call whose outcome is unknown: looks, and has it made only if it was not. */
export async function settleDoubt(session: Session, { id, reason, agent }: JobStatus, sent: string) {
  if (reason?.code !== 'unknown-outcome') return false;
  const [reader] = /reader\d+/.exec(JSON.stringify(agent?.held)) ?? [];
  if (reader === undefined) throw new Error(`Only mail can be in doubt: ${JSON.stringify(agent?.held)}`);
  const arrived = existsSync(sent) && readFileSync(sent, 'utf8').split('\n').includes(reader);
  await decide(session, id, { approved: !arrived });
  return true;
}
