/** One turn's call: build the window from the ledger, send it, and commit the reply with the call. */

import { AGENT_MAX_TOKENS, agentLimitsOf } from '../../core/agent/limits.js';
import { requestsOf } from '../../core/agent/reply.js';
import { targetOf } from '../../core/endpoint.js';
import { estimateTokens } from '../../core/text/tokens.js';
import { agentPrompt } from '../../core/windows/agent.js';
import { nextTurn } from '../../core/windows/agent-ending.js';
import { itemIn } from '../../core/windows/agent-head.js';
import { getAgent, latestTask, updateAgent } from '../../db/agent/agents.js';
import { endStint, getStint, type PastTurn, readHead, turnsOfStint } from '../../db/agent/stints.js';
import { joinParts, partsOfStint } from '../../db/calls/outlines.js';
import { getJob, inEpoch, interruptJob, type Job, setWaiting, updateJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import { encode, providerOf } from '../../providers/index.js';
import type { Prompt } from '../../schema/calls/prompt.js';
import type { Reason } from '../../schema/jobs/status.js';
import type { AgentAction } from '../../schema/temporal/agent.js';
import type { JobEpoch } from '../../schema/temporal/batch.js';
import type { Entry } from '../calls/committer.js';
import { type CallContext, withCaller } from '../calls/context.js';
import type { Services } from '../services.js';
import { saveUnder } from './context.js';
import { ASK, actionAfter } from './next-action.js';
import { remindersOf } from './reminders.js';
import {
  fail,
  limitReached,
  modelDeclined,
  noProgress,
  pauseForPerson,
  pauseWithFleet,
  windowTooLarge,
} from './stops.js';

const MOST_MAX_TOKENS = 64_000;
/** Of a window that the model could not take, the share that later ones may reach. */
const SHRUNK_SHARE = 0.85;

export async function callModel(services: Services, order: JobEpoch): Promise<AgentAction> {
  const { ledger, leases } = services;
  const { jobId, epoch } = order;
  const started = performance.now();
  const taken = await leases.hold({ jobId, epoch, purpose: 'turn' }, async (held) => {
    const { id, job } = held;
    const save = (work: (tx: Db) => Promise<void>): Promise<void> => saveUnder(ledger, { id, jobId }, work);
    const pause = (reason: Reason, isOwnCap = false): Promise<void> =>
      save((tx) => (isOwnCap ? fail(tx, jobId, reason) : pauseWithFleet(tx, job, reason)));
    const terms = { target: targetOf(job.options), passId: null, pause };
    const outcome = await withCaller(services, held, terms, (calls) =>
      takeTurn(ledger.db, { job, id, save, ...calls }),
    );
    return { job, outcome };
  });
  if (taken === null) return ASK;
  const { job, outcome } = taken;
  if (outcome === 'declined') return { kind: 'wait', seconds: 0.1 };
  const milliseconds = performance.now() - started;
  // A slow call may have reported an outage, and its lease ends before a renewal can clear that.
  if (outcome === 'done' && (milliseconds > 400 || job.runState === 'waiting'))
    await setWaiting(ledger.db, jobId, epoch, null);
  // If the epoch is unchanged, the call stopped because it lost its lease, its worker or Postgres. Start a new epoch.
  if (outcome === 'stopped') await interruptJob(ledger.db, jobId, {}, inEpoch(epoch));
  return actionAfter(ledger, order, milliseconds);
}

interface TurnContext extends CallContext {
  job: Job;
  id: number;
  save(work: (tx: Db) => Promise<void>): Promise<void>;
}

async function takeTurn(db: Db, { job, id: leaseId, save, caller, committer }: TurnContext): Promise<void> {
  const agent = await getAgent(db, job.id);
  if (agent.stint === null) return;
  const [stint, turns, task] = await Promise.all([
    getStint(db, job.id, agent.stint),
    turnsOfStint(db, job.id, agent.stint),
    latestTask(db, job.id),
  ]);
  const before = turns.at(-1);
  const answered = before?.toolCalls.filter(({ state }) => state === 'done').length ?? 0;
  if (task === undefined || answered < (before?.requests ?? 0)) return;

  const limits = agentLimitsOf(job.options);
  const limit = limitReached(agent, limits);
  if (limit !== null) return save((tx) => fail(tx, job.id, limit));
  const giveUp = (reason: Reason): Promise<void> =>
    save((tx) => endStint(tx, job.id).then(() => pauseForPerson(tx, job.id, reason)));
  if (before?.stopReason === 'refusal') return giveUp(modelDeclined('it refused the request.'));

  const [head, reminders] = await Promise.all([
    readHead(db, stint),
    remindersOf(db, agent.plan, task, { isTested: stint.test !== null, restart: agent.restart }),
  ]);
  const isFull = before?.stopReason === 'model_context_window_exceeded';
  const [target, settings] = [targetOf(job.options), settingsOf(job, before)];
  const replies = turns.map(({ reply }) => reply);
  const takesSystem = providerOf(target).protocol.takesSystemMessages(
    settings.model,
    target.endpoint,
    replies,
  );
  const next = isFull
    ? null
    : nextTurn(head, turns, { ...reminders, takesSystem, item: itemIn(head) }, limits);
  if (next === null) {
    const idleStints = stint.progress ? 0 : agent.idleStints + (before === undefined ? 0 : 1);
    return save(async (tx) => {
      await endStint(tx, job.id);
      await updateAgent(tx, job.id, { idleStints });
      if (idleStints >= limits.idleStints) await pauseForPerson(tx, job.id, noProgress(idleStints));
    });
  }

  const window = encode(target, agentPrompt(head, turns, next, settings));
  if (before !== undefined) committer.follows(joinParts(await partsOfStint(db, job.id, stint.number)));

  const verdict = await caller.ask(window, [], (outcome): Entry & { failure?: Reason } => {
    if (outcome.kind === 'failure')
      return { failure: (outcome.cause === 'too-long' ? windowTooLarge : modelDeclined)(outcome.message) };
    const { content: reply, stopReason, usage } = outcome;
    const row = {
      ...next,
      jobId: job.id,
      number: agent.turns + 1,
      stint: stint.number,
      leaseId,
      maxTokens: window.maxTokens,
      reply,
      stopReason,
      requests: requestsOf(reply, stopReason).length,
      windowTokens: usage.input + usage.cacheWrite + usage.cacheRead || next.tokens,
      replyTokens: usage.output || estimateTokens(JSON.stringify(reply)),
    };
    return { turn: row };
  });
  if (verdict?.failure === undefined) return;
  // A server that has not said how long its context is has now shown it, unless the head alone is too long for it.
  const windowTokens = Math.floor(SHRUNK_SHARE * next.tokens);
  const shrinks =
    verdict.failure.code === 'context-window' &&
    job.options.windowTokens === undefined &&
    before !== undefined &&
    nextTurn(head, [], reminders, { ...limits, windowTokens }) !== null;
  if (!shrinks) return giveUp(verdict.failure);
  await save(async (tx) => {
    const { options } = await getJob(tx, job.id);
    await updateJob(tx, job.id, {
      options: { ...options, defaultWindowTokens: windowTokens },
    });
    await endStint(tx, job.id);
  });
}

function settingsOf(
  { options }: Job,
  before: PastTurn | undefined,
): Pick<Prompt, 'model' | 'maxTokens' | 'effort'> {
  const { model = '', maxTokens = AGENT_MAX_TOKENS } = options;
  const raised = before?.stopReason === 'max_tokens' ? Math.min(MOST_MAX_TOKENS, 2 * before.maxTokens) : 0;
  const effort = options.effort ?? providerOf(options).protocol.agentEffort(model);
  return { model, effort, maxTokens: Math.max(maxTokens, raised) };
}
