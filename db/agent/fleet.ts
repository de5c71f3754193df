/** A fleet is a batch with an agent step. Each of its agents is a job of its own, which names the batch as its parent. */

import { eq, sql } from 'drizzle-orm';
import { AGENTS_WAITING } from '../../core/agent/fleet.js';
import type { BranchState, FleetMember } from '../../schema/agent/branch.js';
import type { AgentStatus } from '../../schema/agent/status.js';
import type { Pass } from '../batch/passes.js';
import { interruptJob, type Job, lockJob } from '../jobs/jobs.js';
import type { Db } from '../postgres/query.js';
import { column, only, query } from '../postgres/query.js';
import { sendWake } from '../postgres/wakes.js';
import { agents, fleetMembers } from '../tables/agent.js';
import { jobs } from '../tables/jobs.js';

export type Member = Job & Omit<typeof fleetMembers.$inferSelect, 'jobId'>;

/** Oldest first. */
export async function membersOf(db: Db, parentId: string): Promise<Member[]> {
  const rows = await db
    .select()
    .from(jobs)
    .innerJoin(fleetMembers, eq(fleetMembers.jobId, jobs.id))
    .where(eq(jobs.parentId, parentId))
    .orderBy(jobs.createdAt, fleetMembers.index);
  return rows.map((row) => ({ ...row.fleet_members, ...row.jobs }));
}

export async function insertMember(tx: Db, member: typeof fleetMembers.$inferInsert): Promise<void> {
  await tx.insert(fleetMembers).values(member);
}

export async function updateMember(
  db: Db,
  jobId: string,
  change: Partial<typeof fleetMembers.$inferInsert>,
): Promise<void> {
  await db.update(fleetMembers).set(change).where(eq(fleetMembers.jobId, jobId));
}

export async function branchesOfFleet(db: Db, parentId: string): Promise<(BranchState & { id: string })[]> {
  const rows = await db
    .select({ id: jobs.id, branch: agents.branch })
    .from(jobs)
    .innerJoin(agents, eq(agents.jobId, jobs.id))
    .where(eq(jobs.parentId, parentId));
  return rows.flatMap(({ id, branch }) => (branch === null ? [] : [{ ...branch, id }]));
}

/** Changes whenever the fleet, or the state of one of its agents, does. Cheap enough to ask often. */
export async function fleetVersion(db: Db, parentId: string): Promise<string> {
  const { version } = only(
    await query<{ version: string }>(
      db,
      sql`
        select md5(string_agg(concat(id, run_state, halted, settled and run_state = 'complete',
          case when id = ${parentId} then concat(epoch, options) end), '' order by id)) as version
        from stint.jobs where id = ${parentId} or parent_id = ${parentId}`,
    ),
  );
  return version;
}

/** A fleet pauses when all its unfinished agents need a person, so it goes on when one of them has been seen to. */
export async function resumeFleetOf(tx: Db, { parentId }: Job): Promise<void> {
  if (parentId === null) return;
  // The lock orders this with the pause, which reads the agents under it.
  const { runState, reason } = await lockJob(tx, parentId);
  if (runState !== 'paused' || reason?.code !== AGENTS_WAITING) return;
  await interruptJob(tx, parentId, { runState: 'running', reason: null });
  await sendWake(tx, parentId);
}

/** The latest agent of each row of the latest revision, in the order of the steps and their rows. */
export async function readFleet(db: Db, parentId: string): Promise<FleetMember[]> {
  const members = await membersOf(db, parentId);
  if (members.length === 0) return [];
  const rows = await query<{ step: string; key: Buffer; index: number }>(
    db,
    sql`
      select pass.name as step, record.key, record.index
      from stint.passes pass join stint.records record on record.pass_id = pass.id and duplicate_of is null
      where pass.kind <> 'retry' and pass.brief like '%"agent":{%'
        and revision_id = (select max(id) from stint.revisions where job_id = ${parentId})
      order by pass.step, record.index`,
  );
  const totals = await query<{ id: string; turns: number; dollars: number; checks: string[] }>(
    db,
    sql`
      select id, (select coalesce(max(number), 0) from stint.turns where job_id = job.id) as turns,
        coalesce((select dollars from stint.spending where job_id = job.id), 0) as dollars,
        array(select results from stint.check_runs where job_id = job.id
          and task in (0, (select max(number) from stint.tasks where job_id = job.id))) as checks
      from stint.jobs job where parent_id = ${parentId}`,
  );
  const latest = new Map(members.map((member) => [`${member.step} ${member.key.toString('hex')}`, member]));
  const totalsOf = new Map(totals.map((row) => [row.id, row]));
  const branches = new Map((await branchesOfFleet(db, parentId)).map((branch) => [branch.id, branch]));
  const current = rows.flatMap(({ step, key, index }) => {
    const member = latest.get(`${step} ${key.toString('hex')}`);
    return member === undefined ? [] : [{ ...member, index, git: branches.get(member.id) }];
  });

  type Current = (typeof current)[number];
  const blames = (one: Current, other: Current): boolean =>
    one.git?.conflicts.includes(other.git?.commit ?? '') === true;
  const blaming = current.filter(({ git }) => git?.conflicts.length);
  return current.map((member) => {
    const { step, index, rowId, id, halted, runState, reason, git } = member;
    const { turns = 0, dollars = 0, checks: runs = [] } = totalsOf.get(id) ?? {};
    const checks = runs.flatMap((results): AgentStatus['checks'] => JSON.parse(results));
    const rivals = (git?.conflicts.length ? current : blaming).filter(
      (other) => blames(member, other) || blames(other, member),
    );
    return {
      step,
      index,
      id: rowId,
      job: id,
      branch: member.branch ?? '',
      state: halted ? 'halted' : runState,
      reason: runState === 'complete' ? null : reason,
      turns,
      dollars,
      checks: { passed: checks.filter(({ passed }) => passed).length, total: checks.length },
      conflicts: rivals.map(({ branch }) => branch ?? ''),
    };
  });
}

/** The index of the first of a step's rows that has one of these keys. */
export async function firstWithKey(
  db: Db,
  { revisionId, step }: Pass,
  keys: Buffer[],
): Promise<number | undefined> {
  const [row] = await query<{ index: number }>(
    db,
    sql`
      select index from stint.records
      where pass_id in (select id from stint.passes where revision_id = ${revisionId} and step = ${step})
        and key = any(${column(keys, 'bytea', (key) => key)})
      order by index limit 1`,
  );
  return row?.index;
}
