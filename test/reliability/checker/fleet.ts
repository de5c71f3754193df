import assert from 'node:assert/strict';
import { join } from 'node:path';
import { git } from '../../agent/support.js';
import { checkJob, checkSpending, type Evidence, jsonLinesOf } from './evidence.js';

/**
 * Throws unless each ticket `T<n>` had one agent, and has a branch with one commit of its own work alone: `parts/T<n>.txt`,
 * and a line of `shared.txt`, which is missing only if the ledger says that the command failed.
 */
export async function checkFleet(
  evidence: Evidence & { repository: string; tickets: number },
): Promise<void> {
  const { sql, folder, repository, tickets } = evidence;
  const jobId = await checkJob(evidence);
  const agents = await sql(
    `select id, branch, run_state as state, exists (select from stint.tool_calls where job_id = jobs.id and failed) as "hasFailure"
     from stint.jobs where parent_id = $1`,
    [jobId],
  );
  const lines = jsonLinesOf(join(folder, 'results.jsonl'));
  assert.deepEqual([agents.length, lines.length], [tickets, tickets]);
  assert.equal(git(repository, 'branch', '--list', 'fix/*').split('\n').length, tickets);
  for (const [n, { id, status, output }] of lines.entries()) {
    const agent = agents.find(({ branch }) => branch === `fix/T${n}`);
    assert.deepEqual([id, status, output.branch, agent?.state], [`T${n}`, 'ok', `fix/T${n}`, 'complete']);
    assert.equal(git(repository, 'rev-list', `main..${output.branch}`), output.commit);
    const added = git(repository, 'diff', '-U0', 'main', output.commit).match(/^\+(?!\+\+).*/gm);
    const isCutShort = agent?.hasFailure && added?.length === 1;
    assert.deepEqual(added, isCutShort ? [`+part ${n}`] : [`+part ${n}`, `+${n}`]);
    await checkSpending(sql, agent?.id, evidence.calls);
  }
  assert.equal(git(repository, 'status', '--porcelain'), '');
  assert.equal(git(repository, 'worktree', 'list').split('\n').length, 1);
  git(repository, 'fsck', '--strict');
}
