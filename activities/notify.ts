/** `notify:`. What is due is read from the ledger, so a notice outlives any crash, and may come twice. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Db } from '../db/connection.js';
import type { Job } from '../db/jobs.js';
import { claimNotice, putOffNotice } from '../db/notices.js';
import { readStatus } from '../db/status.js';
import { OWN_VARIABLE } from '../schema/agent/tools.js';
import type { JobStatus } from '../schema/status.js';

const TIMEOUT_SECONDS = 20;
const MOST_TRIES = 10;

/** Makes one try, if one is due. Throws if it fails, having booked the next. */
export async function notify(db: Db, job: Job): Promise<void> {
  const { notify: target } = job.options;
  const tries = await claimNotice(db, job, TIMEOUT_SECONDS + 5);
  if (tries === null || target === undefined) return;
  try {
    const notice = noticeOf(job, await readStatus(db, job.id));
    const body = `${JSON.stringify(notice)}\n`;
    const variables = { STINT_JOB: job.id, STINT_STATE: notice.state, STINT_REASON: notice.reason ?? '' };
    await ('url' in target ? post(target.url, body) : run(target.run, job.out, variables, body));
  } catch (error) {
    await putOffNotice(db, job, tries < MOST_TRIES ? 2 ** (tries - 1) : null);
    throw error;
  }
  await putOffNotice(db, job, null);
}

/** Ids and counts only, since it leaves the machine. `text` is what chat webhooks show. */
function noticeOf(job: Job, { kind, state, reason, done, total, failed, spend, agent }: JobStatus) {
  return {
    id: `${job.id}-${job.epoch}`,
    job: job.id,
    kind,
    state: job.halted ? 'halted' : job.course,
    reason: reason?.code ?? null,
    ...(agent === null ? { done, total, failed } : { turns: agent.turns, stints: agent.stints }),
    dollars: spend.dollars,
    text: `Stint job ${job.id}: ${state}${reason === null ? '' : ` (${reason.code})`}`,
  };
}

async function post(url: string, body: string): Promise<void> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`The webhook answered ${response.status}.`);
}

async function run(
  command: string,
  folder: string,
  variables: Record<string, string>,
  body: string,
): Promise<void> {
  const inherited = Object.entries(process.env).filter(([name]) => !OWN_VARIABLE.test(name));
  const child = spawn(command, {
    shell: true,
    cwd: existsSync(folder) ? folder : undefined,
    env: { ...Object.fromEntries(inherited), ...variables },
    stdio: ['pipe', 'ignore', 'ignore'],
    timeout: TIMEOUT_SECONDS * 1000,
    killSignal: 'SIGKILL',
  });
  child.stdin.on('error', () => {}).end(body);
  const [code, signal] = await once(child, 'exit');
  if (code !== 0) throw new Error(`The command ended with ${code ?? signal}.`);
}
