/** Runs one tool call: check the rules, record that it started, run it, take a snapshot, save the result. */

import { relative, resolve } from 'node:path';
import { valueAt } from '../../core/agent/item-fields.js';
import { agentLimitsOf } from '../../core/agent/limits.js';
import { isOwnTool } from '../../core/agent/own-tools.js';
import { escalationFor, repetitionWarning } from '../../core/agent/repetition.js';
import { callId, requestsOf, type ToolRequest } from '../../core/agent/reply.js';
import { sha256 } from '../../core/hash.js';
import { clip } from '../../core/text/clip.js';
import { oneLine } from '../../core/text/markdown.js';
import { roomForResult, tokensOf } from '../../core/windows/agent-ending.js';
import { latestTask, updateAgent } from '../../db/agent/agents.js';
import { acceptsBetween } from '../../db/agent/snapshots.js';
import { getStint, getTurn, markProgress } from '../../db/agent/stints.js';
import {
  countRepeats,
  earlierUnknownCall,
  markOutcomeKnown,
  type NewToolCall,
  putToolCall,
  type ToolCall,
} from '../../db/agent/tool-calls.js';
import { interruptJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import type { Json } from '../../schema/json.js';
import { isUntouched } from './checkpoint.js';
import { policyOf, workspaceStep } from './context.js';
import { recordToolTurn } from './last-tool-turn.js';
import { shortenAndStore } from './outputs.js';
import { callOwnTool, refused, type ToolContext } from './own-calls.js';
import { newInstructions } from './project-context.js';
import { captureSnapshot } from './snapshots.js';
import { HELD, pauseForPerson, repeating } from './stops.js';
import { digestOutcome, gate, keepIgnored, type Outcome, runTool } from './workspace/index.js';

type Attempt = ToolContext & { request: ToolRequest; toolCall: Omit<NewToolCall, 'state'> };

export const useTool = workspaceStep('work', async (context) => {
  const { db, job, agent, save } = context;
  if (agent.stint === null || agent.turns === 0) return;
  const [turn, stint, task] = await Promise.all([
    getTurn(db, job.id, agent.turns),
    getStint(db, job.id, agent.stint),
    latestTask(db, job.id),
  ]);
  const position = turn.toolCalls.filter(({ state }) => state === 'done').length + 1;
  const request = requestsOf(turn.reply, turn.stopReason)[position - 1];
  if (request === undefined || task === undefined || turn.stint !== stint.number) return;

  const earlier = turn.toolCalls[position - 1];
  const state = earlier?.state;
  if (state === 'held' || state === 'unknown') return save((tx) => pauseForPerson(tx, job.id, HELD[state]));
  // The call was interrupted. A new epoch forces a checkpoint, which works out its outcome.
  if (state === 'started') return void (await save((tx) => interruptJob(tx, job.id, {})));

  const { name, input } = request;
  const digest = sha256(JSON.stringify([name, sorted(input)]));
  const toolCall = {
    ...earlier,
    jobId: job.id,
    turn: turn.number,
    position,
    digest,
    tried: triedOf(request),
  };
  // Not every turn restates the rules, so their size is also taken from the stint's first turn, which always does.
  const first = turn.number === stint.fromTurn + 1 ? turn : await getTurn(db, job.id, stint.fromTurn + 1);
  const closingTokens = Math.max(tokensOf(first.closing), tokensOf(turn.closing));
  const room = roomForResult(turn, closingTokens, agentLimitsOf(job.options).windowTokens);
  const attempt = { ...context, task, stint, room, request, toolCall };
  const refuse = (why: string, text: string): Promise<void> =>
    save((tx) => conclude(tx, attempt, refused(toolCall.tried, why, text)));

  const effect = policyOf(context, task).tools.find((tool) => tool.name === name)?.effect ?? 'read-only';
  if (name === 'finish' && stint.test?.some(({ kind }) => kind === 'dropped'))
    return refuse('locked', 'Pass the restart test first: call recall.');
  if (name === 'write' && (await overwritesPerson(attempt)))
    return refuse('changed', 'Not written: a person has changed this file since you read it.');
  if (!isOwnTool(name)) return useWorkspaceTool(attempt, effect !== 'read-only', earlier);

  const effectOf = await callOwnTool(attempt, name, input);
  if (effectOf !== null) await save(async (tx) => conclude(tx, attempt, await effectOf(tx)));
});

async function useWorkspaceTool(
  attempt: Attempt,
  writes: boolean,
  earlier: ToolCall | undefined,
): Promise<void> {
  const { db, job, workspace, task, request, toolCall, signal, save } = attempt;
  const policy = policyOf(attempt, task);
  if (writes && !(await isUntouched(attempt))) return;
  const verdict = await gate(workspace, policy, request);
  if (verdict.kind === 'deny') return save((tx) => concludeCounted(tx, attempt, verdict.outcome, writes));

  if (earlier?.state !== 'approved') {
    const twin = writes ? await earlierUnknownCall(db, job.id, toolCall.digest) : undefined;
    const why = [
      verdict.kind === 'approve' && `A rule applies, since ${verdict.reason}: ${verdict.rule}`,
      twin && `The same call, ${callId(twin)}, was made before and may have taken effect.`,
    ].filter(Boolean);
    if (why.length > 0) {
      return save(async (tx) => {
        await putToolCall(tx, { ...toolCall, state: 'held', why: why.join(' ') });
        await pauseForPerson(tx, job.id, HELD.held);
      });
    }
  }

  // Only a server's tool, a custom one, or a shell that reaches past the workspace, can have effects outside the
  // workspace.
  const tool = policy.tools.find(({ name }) => name === request.name);
  const isRemote = tool?.mcp !== undefined || tool?.custom === true;
  const { network, write, allowUnsandboxed } = workspace.sandbox;
  const isOpen = request.name === 'shell' && (network === true || write.length > 0 || allowUnsandboxed);
  toolCall.outside = writes && (isRemote || isOpen);
  if (writes) await Promise.all([recordToolTurn(attempt), keepIgnored(workspace)]);
  // A call that only reads can simply be made again, so it is recorded as started only if it uses up an approval.
  if (writes || earlier !== undefined) {
    await save(async (tx) => {
      await putToolCall(tx, { ...toolCall, state: 'started' });
      if (writes) await updateAgent(tx, job.id, { writing: true });
    });
  }
  const outcome = await runTool(
    workspace,
    policy,
    { ...request, key: `${job.id}-${callId(toolCall)}` },
    signal,
  );
  toolCall.context = await newInstructions(attempt, outcome);
  const saveSnapshot = writes ? await captureSnapshot(attempt, 'tool') : undefined;
  toolCall.doubtful = toolCall.outside && outcome.failure?.retry === 'unknown';
  await save(async (tx) => {
    await saveSnapshot?.(tx);
    if (toolCall.doubtful && isRemote) {
      const crashed = tool?.custom
        ? "It threw; its worker's log has the error."
        : 'Its server failed before answering.';
      const why = outcome.failure?.class === 'timeout' ? 'It timed out.' : crashed;
      await putToolCall(tx, { ...toolCall, state: 'unknown', why });
      return pauseForPerson(tx, job.id, HELD.unknown);
    }
    if (earlier?.state === 'approved' && !toolCall.doubtful)
      await markOutcomeKnown(tx, job.id, toolCall.digest);
    await concludeCounted(tx, attempt, outcome, writes);
  });
}

async function overwritesPerson({ db, job, agent, stint, request }: Attempt): Promise<boolean> {
  const accepts = await acceptsBetween(db, job.id, { from: stint.fromTurn + 1, to: agent.turns + 1 });
  const path = relative(job.out, resolve(job.out, String(valueAt(request.input, 'path'))));
  return accepts.some(({ accepted }) => accepted.some((change) => change.path === path));
}

/** Every stint has to read files again, so repeated reads are counted only within one stint. */
async function concludeCounted(tx: Db, attempt: Attempt, outcome: Outcome, writes: boolean): Promise<void> {
  const { job, agent, stint, toolCall } = attempt;
  const fingerprint = sha256(digestOutcome(outcome), agent.snapshot);
  const afterTurn = Math.max(agent.countFrom, writes ? 0 : stint.fromTurn);
  const times = 1 + (await countRepeats(tx, { ...toolCall, fingerprint }, afterTurn));
  const escalation = escalationFor(times);
  toolCall.fingerprint = fingerprint;
  await conclude(tx, attempt, outcome, escalation === 'none' ? '' : `\n${repetitionWarning(times)}`);

  const isNewEffect = toolCall.outside && attempt.request.name !== 'shell' && times === 1;
  if (isNewEffect && outcome.failure === null) await markProgress(tx, job.id);
  if (escalation === 'restart' || escalation === 'pause') await updateAgent(tx, job.id, { restart: true });
  if (escalation === 'pause') await pauseForPerson(tx, job.id, repeating(outcome.tried, times));
}

async function conclude(
  tx: Db,
  { job, toolCall, room }: Attempt,
  outcome: Outcome,
  warning = '',
): Promise<void> {
  const result = (await shortenAndStore(tx, job.id, callId(toolCall), outcome, room)) + warning;
  await putToolCall(tx, { ...toolCall, state: 'done', result, failed: outcome.failure !== null });
}

function triedOf({ name, input }: ToolRequest): string {
  return clip(oneLine(`${name} ${JSON.stringify(input)}`.slice(0, 400)), 160);
}

/** The same arguments in another order are the same call. */
function sorted(value: Json): Json {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(sorted);
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, inner]) => [key, sorted(inner)]));
}
