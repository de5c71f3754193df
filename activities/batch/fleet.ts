/**
 * Runs an agent step: gives each row an agent, and each ended agent's outcome to its row. Agents are jobs of their
 * own, so they go on while the batch is interrupted for a checkpoint.
 */

import { setTimeout } from 'node:timers/promises';
import { AGENTS_AT_ONCE, agentsWaiting, FLEET_STOPPED, standingOf } from '../../core/agent/fleet.js';
import { newBranchState } from '../../core/agent/plan.js';
import { needsKeyAt } from '../../core/jobs/limits.js';
import { isCleared, isGoing } from '../../core/jobs/state.js';
import { planOfRow } from '../../core/steps/agent-step.js';
import { stepOptions } from '../../core/steps/compile.js';
import { getAgent, insertAgent, latestTask } from '../../db/agent/agents.js';
import {
  branchesOfFleet,
  firstWithKey,
  fleetVersion,
  insertMember,
  type Member,
  membersOf,
  updateMember,
} from '../../db/agent/fleet.js';
import type { Pass } from '../../db/batch/passes.js';
import { isDone, latestRevision } from '../../db/batch/passes.js';
import type { StoredRecord } from '../../db/batch/records.js';
import { readPending } from '../../db/batch/records.js';
import { commit } from '../../db/calls/commit.js';
import {
  getJob,
  inEpoch,
  insertJob,
  interruptJob,
  type Job,
  lockJob,
  newJobId,
  pauseJob,
} from '../../db/jobs/jobs.js';
import { WHOLE_PASS } from '../../db/jobs/leases.js';
import type { Db, Ledger } from '../../db/postgres/query.js';
import { sendWake } from '../../db/postgres/wakes.js';
import type { Reason } from '../../schema/jobs/status.js';
import type { Json } from '../../schema/json.js';
import type { FleetNews, JobEpoch } from '../../schema/temporal/batch.js';
import type { Services } from '../services.js';

const POLL_EVERY = 100;
const LONGEST_WAIT = 30_000;

interface Row {
  pass: Pass;
  record: StoredRecord;
  member: Member | undefined;
}

/** Returns once it has changed something, or has waited a while for an agent to. */
export async function tendFleet(services: Services, order: JobEpoch): Promise<FleetNews> {
  const { db } = services.ledger;
  const giveUpAt = Date.now() + LONGEST_WAIT;
  for (;;) {
    const version = await fleetVersion(db, order.jobId);
    const job = await getJob(db, order.jobId);
    if (!isCleared(job, order.epoch)) return { started: [], finished: 0 };
    const rows = await pendingRows(db, job);
    const finished = await finishRows(services, order, rows);
    const started = await startAgents(services, job, rows);
    if (finished + started.length > 0 || (await pauseIfAllWait(services.ledger, job, rows)))
      return { started, finished };
    while ((await fleetVersion(db, job.id)) === version) {
      if (Date.now() > giveUpAt || services.draining.aborted) return { started, finished };
      await setTimeout(POLL_EVERY);
    }
  }
}

/** Of the step under way, and of a retry. An agent whose failure its row has been given no longer counts. */
async function pendingRows(db: Db, job: Job): Promise<Row[]> {
  const { retry, passes } = await latestRevision(db, job.id);
  const members = new Map(
    (await membersOf(db, job.id)).map((member) => [identityOf(member.step, member.key), member]),
  );
  const rows: Row[] = [];
  for (const pass of [retry, job.afterRetry === null ? passes.find((each) => !isDone(each)) : undefined]) {
    if (pass?.brief.agent === undefined) continue;
    for (const record of await readPending(db, job.id, pass.id, WHOLE_PASS)) {
      const member = members.get(identityOf(pass.name, record.key));
      rows.push({
        pass,
        record,
        member: member?.reported && standingOf(member) === 'failed' ? undefined : member,
      });
    }
  }
  return rows;
}

function identityOf(step: string | null, key: Buffer): string {
  return `${step} ${key.toString('hex')}`;
}

/** A complete agent is waited for until it has settled, so that its worktree is gone and its conflicts are known. */
async function finishRows(services: Services, order: JobEpoch, rows: Row[]): Promise<number> {
  const { db } = services.ledger;
  const ended = rows.filter(
    ({ member }) =>
      member && (standingOf(member) === 'failed' || (standingOf(member) === 'complete' && member.settled)),
  );
  for (const row of ended) {
    const { id, branch, reason, runState } = row.member as Member;
    const output = {
      branch,
      commit: (await getAgent(db, id)).branch?.commit ?? null,
      summary: (await latestTask(db, id))?.summary ?? '',
    };
    const error = `agent ${id}: ${reason?.message ?? 'A person cancelled it.'}`;
    await finishRow(services, order, row, runState === 'complete' ? { output } : { error });
  }
  return ended.length;
}

async function finishRow(
  { ledger, leases }: Services,
  order: JobEpoch,
  { pass, record, member }: Row,
  outcome: { output: Json } | { error: string },
): Promise<void> {
  const { jobId } = order;
  const { index, key } = record;
  const entry =
    'error' in outcome
      ? { answers: [], finishes: [{ index, error: outcome.error }] }
      : {
          answers: [{ key, output: outcome.output, model: pass.brief.model }],
          finishes: [{ index, answeredBy: jobId }],
        };
  await leases.hold(
    { ...order, purpose: 'work', range: { passId: pass.id, first: index, last: index } },
    ({ id }) =>
      ledger.transaction(async (tx) => {
        const saved = await commit(
          tx,
          { id, jobId, passId: pass.id },
          { number: 1, blocks: [], calls: [], ...entry },
        );
        if (saved !== 'lease-lost' && member !== undefined)
          await updateMember(tx, member.id, { reported: true });
      }),
  );
}

/** In the order of the rows, as places become free. An agent that waits for a person takes none. */
async function startAgents(services: Services, job: Job, rows: Row[]): Promise<FleetNews['started']> {
  const { db } = services.ledger;
  const started: FleetNews['started'] = [];
  let working = rows.filter(({ member }) => member && standingOf(member) === 'working').length;
  for (const row of rows.filter(({ member }) => member === undefined || standingOf(member) === 'stopped')) {
    if (working >= (stepOptions(job.options, row.pass.name).concurrency ?? AGENTS_AT_ONCE)) break;
    const agent = row.member ?? (await createAgent(services, job, row));
    if (agent === null) continue;
    if (
      row.member &&
      (await interruptJob(db, agent.id, { runState: 'running', reason: null }, inEpoch(agent.epoch)))
    )
      await sendWake(db, agent.id);
    started.push({ jobId: agent.id, workflowId: agent.workflowId });
    working++;
  }
  return started;
}

/** Null if the fleet has been interrupted, or the row has failed for want of a branch. */
async function createAgent(services: Services, fleet: Job, row: Row): Promise<Job | null> {
  const { ledger } = services;
  const { pass, record } = row;
  const { agent, provider, endpoint, model } = pass.brief;
  const { workspace, repository, prices, path, agentWindows } = fleet.options;
  if (!agent || !workspace || !repository) throw new Error('An agent step has no repository.');
  const step = pass.name ?? '';
  const { plan, branch } = planOfRow(agent, record);

  const onBranch = (await membersOf(ledger.db, fleet.id)).filter((other) => other.branch === branch);
  const rival = await rowSharingBranch(ledger.db, pass, record, onBranch);
  if (branch === '' || rival !== undefined) {
    const problem =
      rival === undefined ? 'its branch has no name' : `row ${rival} has the branch ${branch} too`;
    await finishRow(services, { jobId: fleet.id, epoch: fleet.epoch }, row, {
      error: `${problem}; give \`branch\` a value that differs for each row, such as {{ id }}`,
    });
    return null;
  }
  // An agent that this one replaces may be stuck, with its worktree still on the disk.
  for (const other of onBranch.filter(({ runState }) => runState === 'paused'))
    await stopJob(ledger.db, other, 'cancelled', other.reason);

  return ledger.transaction(async (tx) => {
    if (!isCleared(await lockJob(tx, fleet.id), fleet.epoch)) return null;
    // A worker that was replaced while it was frozen may be starting the same row.
    if ((await membersOf(tx, fleet.id)).filter((other) => other.branch === branch).length > onBranch.length)
      return null;
    const job = await insertJob(tx, {
      id: newJobId(),
      kind: 'agent',
      out: workspace,
      host: fleet.host,
      branch,
      parentId: fleet.id,
      options: {
        provider,
        endpoint,
        model,
        prices,
        path,
        defaultWindowTokens: agentWindows?.[step],
        ...agent.options,
      },
      needsKey: needsKeyAt(fleet, pass.brief),
      runState: 'running',
    });
    // A later step, a later revision of the row or a retry builds on the fleet's own branch.
    const isOwn = (await branchesOfFleet(tx, fleet.id)).some(({ id, files }) =>
      onBranch.some((other) => other.id === id && (other.runState === 'complete' || files.length > 0)),
    );
    await insertAgent(tx, job.id, plan, newBranchState(repository, isOwn));
    await insertMember(tx, { jobId: job.id, step, key: record.key, index: record.index, rowId: record.id });
    return job;
  });
}

/** The index of another of the step's present rows whose agent has the branch. */
async function rowSharingBranch(
  db: Db,
  pass: Pass,
  record: StoredRecord,
  onBranch: Member[],
): Promise<number | undefined> {
  const keys = onBranch
    .filter(({ step, key }) => step === pass.name && !key.equals(record.key))
    .map(({ key }) => key);
  return keys.length === 0 ? undefined : firstWithKey(db, pass, keys);
}

async function pauseIfAllWait(ledger: Ledger, job: Job, rows: Row[]): Promise<boolean> {
  const allWait = (all: Row[]): boolean =>
    all.every(({ member }) => member && standingOf(member) === 'waiting');
  if (!allWait(rows)) return false;
  await ledger.transaction(async (tx) => {
    await lockJob(tx, job.id);
    const now = await pendingRows(tx, job);
    if (now.length > 0 && allWait(now))
      await pauseJob(
        tx,
        job.id,
        agentsWaiting(now.map(({ member }) => member?.id ?? '')),
        inEpoch(job.epoch),
      );
  });
  return true;
}

async function stopJob(
  db: Db,
  { id, epoch }: Job,
  runState: 'paused' | 'cancelled',
  reason: Reason | null,
): Promise<boolean> {
  const stopped = await interruptJob(db, id, { runState, reason }, inEpoch(epoch));
  if (stopped) await sendWake(db, id);
  return stopped;
}

/**
 * Stops the agents that should not be at work: all of them while their fleet is stopped, and those whose row a
 * revision has changed. Returns whether any of those still has a call or a tool under way.
 */
export async function stopSurplusAgents(db: Db, job: Job): Promise<boolean> {
  if (job.options.repository === undefined) return false;
  const wanted = new Set(
    (await pendingRows(db, { ...job, afterRetry: null })).map(({ member }) => member?.id),
  );
  let isBusy = false;
  for (const member of await membersOf(db, job.id)) {
    const standing = standingOf(member);
    // One whose row has its outcome is at work only because a person has resumed it.
    if (member.reported || standing === 'complete' || standing === 'failed') continue;
    const isOver = job.runState === 'cancelled' || !wanted.has(member.id);
    if (isOver ? member.runState !== 'cancelled' : !isGoing(job) && standing === 'working') {
      await stopJob(db, member, isOver ? 'cancelled' : 'paused', FLEET_STOPPED);
      isBusy = true;
    } else if (standing === 'stopped' && !member.settled) isBusy = true;
  }
  return isBusy;
}
