/** `notify:`. What is due is read from the ledger, so a notice outlives any crash, and may come twice. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { proxiedFetch } from '../core/environment/proxy.js';
import { sha256 } from '../core/hash.js';
import { hasRecords, KINDS } from '../core/jobs/kinds.js';
import { failuresOf } from '../core/jobs/state.js';
import { count, counted } from '../core/text/counts.js';
import type { Job } from '../db/jobs/jobs.js';
import { claimNotice, closeNotice, postponeNotice } from '../db/jobs/notices.js';
import { readStatus } from '../db/jobs/status.js';
import type { Db } from '../db/postgres/query.js';
import type { FailedRun } from '../db/tables/notices.js';
import { OWN_VARIABLE } from '../schema/agent/tools.js';
import type { Options } from '../schema/jobs/options.js';
import type { JobStatus } from '../schema/jobs/status.js';

const TIMEOUT_SECONDS = 20;
const MOST_TRIES = 10;

/** Makes one try, if one is due. Throws if it fails, having booked the next. */
export async function notify(db: Db, job: Job): Promise<void> {
  const { notify: target } = job.options;
  const claimed = await claimNotice(db, job, TIMEOUT_SECONDS + 5);
  if (claimed === undefined || target === undefined) return;
  const { failedRun, tries } = claimed;
  let { told } = claimed;
  try {
    const status = await readStatus(db, job.id);
    if (failedRun === null) told = hashOfStop(job, status);
    if (failedRun !== null || told !== claimed.told) await send(target, noticeOf(job, status, failedRun));
  } catch (error) {
    await (tries < MOST_TRIES
      ? postponeNotice(db, claimed, 2 ** (tries - 1))
      : closeNotice(db, claimed, told));
    throw error;
  }
  await closeNotice(db, claimed, told);
}

/** Each stop is news, but for a batch that is complete again with the results that it had. */
function hashOfStop(job: Job, status: JobStatus): string {
  const isCompleteBatch = hasRecords(KINDS[job.kind]) && job.runState === 'complete' && !job.halted;
  const stop = isCompleteBatch ? [status.revision, status.spend.calls, failuresOf(status)] : job.epoch;
  return sha256(JSON.stringify([job.options.notify, stop])).toString('hex');
}

interface Notice extends Partial<Pick<JobStatus, 'done' | 'total' | 'failed'>> {
  id: string;
  job: string;
  kind: string;
  out: string;
  state: string;
  reason: string | null;
  turns?: number;
  stints?: number;
  dollars: number | null;
  /** What chat webhooks show. */
  text: string;
}

/** The folder, ids and counts only, since it leaves the machine. */
function noticeOf(job: Job, status: JobStatus, failedRun: FailedRun | null): Notice {
  const { kind, done, total, failed, spend, agent } = status;
  const state = job.halted ? 'halted' : job.runState;
  const failures = failuresOf(status);
  const reason = status.reason?.code ?? (state === 'complete' && failures > 0 ? 'failed-records' : null);
  const name = `Stint job ${job.id} (${job.out})`;
  const notice = {
    id: `${job.id}-${job.epoch}`,
    job: job.id,
    kind,
    out: job.out,
    state,
    reason,
    ...(agent === null ? { done, total, failed } : { turns: agent.turns, stints: agent.stints }),
    dollars: spend.dollars,
    text: `${name}: ${state}${status.reason === null ? '' : ` (${reason})`}${failuresText(status)}`,
  };
  if (failedRun === null) return notice;
  return {
    ...notice,
    id: `${job.id}-run-${failedRun.at}`,
    state: 'failed',
    reason: failedRun.code,
    text: `${name}: its scheduled run failed (${failedRun.code}). \`stint schedule list\` says why.`,
  };
}

function failuresText({ failed, total, groups, steps }: JobStatus): string {
  const parts = [
    steps === null && failed > 0 && `${count(failed)} of ${counted(total, 'record')}`,
    ...(steps ?? []).map(
      (step) => step.failed > 0 && `${count(step.failed)} of ${counted(step.total, 'row')} in ${step.name}`,
    ),
    groups?.failed && `${count(groups.failed)} of ${counted(groups.total, 'group')}`,
  ].filter(Boolean);
  return parts.length === 0 ? '' : `, with ${parts.join(' and ')} failed`;
}

function send(target: NonNullable<Options['notify']>, notice: Notice): Promise<void> {
  const { job, out, state, reason } = notice;
  const body = `${JSON.stringify(notice)}\n`;
  const variables = { STINT_JOB: job, STINT_OUT: out, STINT_STATE: state, STINT_REASON: reason ?? '' };
  return 'url' in target ? post(target.url, body) : run(target.run, out, variables, body);
}

async function post(url: string, body: string): Promise<void> {
  const response = await proxiedFetch(url, {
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
