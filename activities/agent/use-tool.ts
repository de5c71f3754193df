/** One tool call: the gate, the intent, the tool, the snapshot, the result. */

import {
  type Action,
  clearDoubt,
  countRepeats,
  doubtfulTwin,
  type NewAction,
  putAction,
} from '../../db/agent/actions.js';
import { latestTask, updateAgent } from '../../db/agent/agents.js';
import { getStint, getTurn, markProgress } from '../../db/agent/stints.js';
import type { Db } from '../../db/connection.js';
import { interruptJob } from '../../db/jobs.js';
import { agentLimitsOf } from '../../schema/agent/limits.js';
import { callId, type Request, requestsOf } from '../../schema/agent/reply.js';
import { sha256 } from '../../schema/hash.js';
import { oneLine } from '../../schema/markdown.js';
import type { Json } from '../../schema/record.js';
import { clip } from '../../schema/text.js';
import { roomForResult, tokensOf } from '../window/agent-ending.js';
import { isUntouched } from './checkpoint.js';
import { keepShaped } from './outputs.js';
import { callOwnTool, refused, type Setting } from './own-calls.js';
import { isOwnTool } from './own-tools.js';
import { noteReach } from './reach.js';
import { escalationFor, repetitionWarning } from './repetition.js';
import { policyOf, workspaceStep } from './scene.js';
import { capture } from './snapshots.js';
import { HELD, park, repeating } from './stops.js';
import { digestOutcome, gate, keepIgnored, type Outcome, runTool } from './workspace/index.js';

const AT_LAST_CHANCE = ['note', 'recall', 'ask', 'finish'];

type Attempt = Setting & { request: Request; action: Omit<NewAction, 'state'> };

export const useTool = workspaceStep('work', async (scene) => {
  const { db, job, agent, save } = scene;
  if (agent.stint === null || agent.turns === 0) return;
  const [turn, stint, task] = await Promise.all([
    getTurn(db, job.id, agent.turns),
    getStint(db, job.id, agent.stint),
    latestTask(db, job.id),
  ]);
  const position = turn.actions.filter(({ state }) => state === 'done').length + 1;
  const request = requestsOf(turn.reply, turn.stopReason)[position - 1];
  if (request === undefined || task === undefined || turn.stint !== stint.number) return;

  const earlier = turn.actions[position - 1];
  const state = earlier?.state;
  if (state === 'held' || state === 'unknown') return save((tx) => park(tx, job.id, HELD[state]));
  // Only a checkpoint finds out what became of it.
  if (state === 'started') return void (await save((tx) => interruptJob(tx, job.id, {})));

  const { name, input } = request;
  const digest = sha256(JSON.stringify([name, sorted(input)]));
  const action = { ...earlier, jobId: job.id, turn: turn.number, position, digest, tried: triedOf(request) };
  // A turn that did not restate the rules says nothing of their size, but the stint's first always did.
  const first = turn.number === stint.fromTurn + 1 ? turn : await getTurn(db, job.id, stint.fromTurn + 1);
  const closingTokens = Math.max(tokensOf(first.closing), tokensOf(turn.closing));
  const room = roomForResult(turn, closingTokens, agentLimitsOf(job.options).windowTokens);
  const attempt = { ...scene, task, stint, room, request, action };
  const refuse = (why: string, text: string): Promise<void> =>
    save((tx) => conclude(tx, attempt, refused(action.tried, why, text)));

  const effect = policyOf(scene, task).tools.find((tool) => tool.name === name)?.effect ?? 'read-only';
  if (turn.last && !AT_LAST_CHANCE.includes(name)) return refuse('stint-over', 'Not run: the stint is over.');
  if (stint.test !== null && (effect !== 'read-only' || name === 'finish'))
    return refuse('locked', 'Locked until you pass the restart test. Call recall first.');
  if (!isOwnTool(name)) return useWorkspaceTool(attempt, effect !== 'read-only', earlier);

  const deed = await callOwnTool(attempt, name, input);
  if (deed !== null) await save(async (tx) => conclude(tx, attempt, await deed(tx)));
});

async function useWorkspaceTool(
  attempt: Attempt,
  writes: boolean,
  earlier: Action | undefined,
): Promise<void> {
  const { db, job, workspace, task, request, action, signal, save } = attempt;
  const policy = policyOf(attempt, task);
  if (writes && !(await isUntouched(attempt))) return;
  const verdict = await gate(workspace, policy, request);
  if (verdict.kind === 'deny') return save((tx) => concludeCounted(tx, attempt, verdict.outcome, writes));

  if (earlier?.state !== 'approved') {
    const twin = writes ? await doubtfulTwin(db, job.id, action.digest) : undefined;
    const why = [
      verdict.kind === 'approve' && `A rule applies, since ${verdict.reason}: ${verdict.rule}`,
      twin && `The same call, ${callId(twin)}, was made before and may have taken effect.`,
    ].filter(Boolean);
    if (why.length > 0) {
      return save(async (tx) => {
        await putAction(tx, { ...action, state: 'held', why: why.join(' ') });
        await park(tx, job.id, HELD.held);
      });
    }
  }

  // Only a server's tool, a custom one, or a shell that reaches past the workspace, can do what no snapshot shows.
  const tool = policy.tools.find(({ name }) => name === request.name);
  const isRemote = tool?.mcp !== undefined || tool?.custom === true;
  const { network, write, allowUnsandboxed } = workspace.sandbox;
  const isOpen = request.name === 'shell' && (network === true || write.length > 0 || allowUnsandboxed);
  action.outside = writes && (isRemote || isOpen);
  if (writes) await Promise.all([noteReach(attempt), keepIgnored(workspace)]);
  // A call that only reads can simply be made again, so it needs no intent unless it spends an approval.
  if (writes || earlier !== undefined) {
    await save(async (tx) => {
      await putAction(tx, { ...action, state: 'started' });
      if (writes) await updateAgent(tx, job.id, { writing: true });
    });
  }
  const outcome = await runTool(
    workspace,
    policy,
    { ...request, key: `${job.id}-${callId(action)}` },
    signal,
  );
  const claim = writes ? await capture(attempt, 'tool') : undefined;
  action.doubtful = action.outside && outcome.failure?.retry === 'unknown';
  await save(async (tx) => {
    await claim?.(tx);
    if (action.doubtful && isRemote) {
      const crashed = tool?.custom
        ? "It threw; its worker's log has the error."
        : 'Its server failed before answering.';
      const why = outcome.failure?.class === 'timeout' ? 'It timed out.' : crashed;
      await putAction(tx, { ...action, state: 'unknown', why });
      return park(tx, job.id, HELD.unknown);
    }
    if (earlier?.state === 'approved' && !action.doubtful) await clearDoubt(tx, job.id, action.digest);
    await concludeCounted(tx, attempt, outcome, writes);
  });
}

/** Each stint must read again what it needs, so reading is repetition only within one. */
async function concludeCounted(tx: Db, attempt: Attempt, outcome: Outcome, writes: boolean): Promise<void> {
  const { job, agent, stint, action } = attempt;
  const fingerprint = sha256(digestOutcome(outcome), agent.snapshot);
  const afterTurn = Math.max(agent.countFrom, writes ? 0 : stint.fromTurn);
  const times = 1 + (await countRepeats(tx, { ...action, fingerprint }, afterTurn));
  const escalation = escalationFor(times);
  action.fingerprint = fingerprint;
  await conclude(tx, attempt, outcome, escalation === 'none' ? '' : `\n${repetitionWarning(times)}`);

  const isNewEffect = action.outside && attempt.request.name !== 'shell' && times === 1;
  if (isNewEffect && outcome.failure === null) await markProgress(tx, job.id);
  if (escalation === 'restart' || escalation === 'park') await updateAgent(tx, job.id, { restart: true });
  if (escalation === 'park') await park(tx, job.id, repeating(outcome.tried, times));
}

async function conclude(
  tx: Db,
  { job, action, room }: Attempt,
  outcome: Outcome,
  warning = '',
): Promise<void> {
  const result = (await keepShaped(tx, job.id, callId(action), outcome, room)) + warning;
  await putAction(tx, { ...action, state: 'done', result, failed: outcome.failure !== null });
}

function triedOf({ name, input }: Request): string {
  return clip(oneLine(`${name} ${JSON.stringify(input)}`.slice(0, 400)), 160);
}

/** The same arguments in another order are the same call. */
function sorted(value: Json): Json {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(sorted);
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, inner]) => [key, sorted(inner)]));
}
