/** One turn's call: build the window from the ledger, send it, and commit the reply with the call. */

import { requestsOf } from '../../core/agent/reply.js';
import { isTooLong } from '../../core/answers/stop-reasons.js';
import { AGENT_MAX_TOKENS, agentLimitsOf } from '../../core/jobs/limits.js';
import { estimateTokens } from '../../core/text/tokens.js';
import { type Asking, agentWindow, takesSystemMessages } from '../../core/windows/agent.js';
import { nextTurn } from '../../core/windows/agent-ending.js';
import { getAgent, latestTask, updateAgent } from '../../db/agent/agents.js';
import { takeStepLease } from '../../db/agent/leases.js';
import { endStint, getStint, type PastTurn, readHead, turnsOfStint } from '../../db/agent/stints.js';
import { joinParts, partsOfStint } from '../../db/calls/outlines.js';
import { inEpoch, interruptJob, type Job, setWaiting } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/connection.js';
import { AGENT_MODEL } from '../../schema/agent/limits.js';
import { ANTHROPIC_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Reason } from '../../schema/jobs/status.js';
import type { AgentAction } from '../../schema/temporal/agent.js';
import type { JobEpoch } from '../../schema/temporal/batch.js';
import type { Entry } from '../calls/committer.js';
import { type CallContext, withCaller } from '../calls/context.js';
import type { Services } from '../services.js';
import { saveUnder } from './context.js';
import { ASK, actionAfter } from './next-action.js';
import { remindersOf } from './reminders.js';
import { fail, limitReached, modelDeclined, noProgress, pauseForPerson, windowTooLarge } from './stops.js';

const MOST_MAX_TOKENS = 64_000;

export async function callModel(services: Services, turn: JobEpoch): Promise<AgentAction> {
  const { ledger, worker } = services;
  const taken = await takeStepLease(ledger, { ...turn, worker }, 'work');
  if (taken === null) return ASK;

  const { id, job } = taken;
  const started = performance.now();
  const save = (work: (tx: Db) => Promise<void>): Promise<void> =>
    saveUnder(ledger, { id, jobId: job.id }, work);
  const terms = {
    job,
    lease: { ...turn, id, passId: null },
    endpoint: job.options.endpoint ?? ANTHROPIC_ENDPOINT,
    pause: (reason: Reason) =>
      save((tx) => (reason.code === 'budget' ? fail : pauseForPerson)(tx, job.id, reason)),
  };
  const outcome = await withCaller(services, terms, (calling) =>
    takeTurn(ledger.db, { job, id, save, ...calling }),
  );
  if (outcome === 'declined') return { kind: 'wait', seconds: 0.1 };
  const milliseconds = performance.now() - started;
  // The call may have said that the endpoint is away, and is over before it could say otherwise.
  if (outcome === 'done' && (milliseconds > 400 || job.runState === 'waiting'))
    await setWaiting(ledger.db, job.id, turn.epoch, null);
  // A call that was stopped in an epoch that goes on has lost its lease, its worker or Postgres.
  if (outcome === 'stopped') await interruptJob(ledger.db, job.id, {}, inEpoch(turn.epoch));
  return actionAfter(ledger, turn, milliseconds);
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
    remindersOf(db, agent.plan, task, { locked: stint.test !== null, restart: agent.restart }),
  ]);
  const isFull = before?.stopReason === 'model_context_window_exceeded';
  const asking = askingOf(job, before);
  const takesSystem = takesSystemMessages(asking.model, job.options.endpoint ?? ANTHROPIC_ENDPOINT, turns);
  const next = isFull ? null : nextTurn(head, turns, { ...reminders, takesSystem }, limits);
  if (next === null) {
    const idleStints = stint.progress ? 0 : agent.idleStints + (before === undefined ? 0 : 1);
    return save(async (tx) => {
      await endStint(tx, job.id);
      await updateAgent(tx, job.id, { idleStints });
      if (idleStints >= limits.idleStints) await pauseForPerson(tx, job.id, noProgress(idleStints));
    });
  }

  const window = agentWindow(head, turns, next, asking);
  if (before !== undefined) committer.follows(joinParts(await partsOfStint(db, job.id, stint.number)));

  const verdict = await caller.ask(window, [], (outcome): Entry & { failure?: string } => {
    if (outcome.kind === 'failure') return { failure: outcome.message };
    const { content: reply = [], stopReason, usage } = outcome;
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
  const failure = verdict?.failure;
  if (failure !== undefined) await giveUp((isTooLong(failure) ? windowTooLarge : modelDeclined)(failure));
}

function askingOf({ options }: Job, before: PastTurn | undefined): Asking {
  const model = options.model ?? AGENT_MODEL;
  const usual = options.maxTokens ?? AGENT_MAX_TOKENS;
  const raised = before?.stopReason === 'max_tokens' ? Math.min(MOST_MAX_TOKENS, 2 * before.maxTokens) : 0;
  // Only models from the fifth generation on are sure to take an effort.
  const effort = options.effort ?? (/^claude-[a-z]+-(?:[5-9]|\d\d)\b/.test(model) ? 'medium' : 'none');
  return { model, effort, maxTokens: Math.max(usual, raised) };
}
