import { ApplicationFailure, activityInfo, heartbeat, log } from '@temporalio/activity';
import { codeOf, messageOf, StintError, serviceError } from '../core/errors.js';
import { getJob, setWaiting } from '../db/jobs/jobs.js';
import { isOutage, withoutQuery } from '../db/postgres/connection.js';
import type { ScheduleActivities, ScheduleHostActivities } from '../schema/jobs/schedule.js';
import type { Reason } from '../schema/jobs/status.js';
import type { AgentActivities, WorkspaceActivities } from '../schema/temporal/agent.js';
import type { DiskActivities, JobEpoch, LedgerActivities } from '../schema/temporal/batch.js';
import { callModel } from './agent/call-model.js';
import { settleWorkspace, verifyWorkspace } from './agent/checkpoint.js';
import { nextAgentAction } from './agent/next-action.js';
import { openStint } from './agent/open-stint.js';
import { compareTurns, removeSnapshots, rewriteWorkspace } from './agent/rewrite.js';
import { useTool } from './agent/use-tool.js';
import { tendFleet } from './batch/fleet.js';
import { nextBatchAction } from './batch/next-action.js';
import { startBatch } from './batch/start.js';
import { stint } from './batch/stint.js';
import { checkIncrement, verify } from './checkpoint/checkpoint.js';
import { checkWorkspaceWithVerdict, withVerdict } from './dashboard/verdict.js';
import { checkpointAfterCatchUp, finish, publish, settle } from './disk/publishing.js';
import { rewrite } from './disk/rewrite.js';
import { diskFullReason } from './disk/room.js';
import { onlyInDeletion, onlyOwnPass, withPrivateErrors } from './guards.js';
import { awaitOutcome, awaitTurn, rereadInput } from './schedule.js';
import type { Services } from './services.js';
import { pollShipments } from './shipments/poll.js';

/** How late a heartbeat may be, where the timeout is long enough to allow that. */
const HEARTBEAT_MARGIN = 10_000;

export function ledgerActivities(
  services: Services,
): LedgerActivities & AgentActivities & ScheduleActivities {
  return {
    nextBatchAction: activity(services, nextBatchAction),
    stint: activity(services, withFailureInStatus(onlyOwnPass(stint, 'stopped'))),
    nextAgentAction: activity(services, nextAgentAction),
    callModel: activity(services, withFailureInStatus(callModel)),
    pollShipments: activity(
      services,
      withFailureInStatus(onlyOwnPass(pollShipments, { moved: false, seconds: 0 })),
    ),
    tendFleet: activity(services, withFailureInStatus(tendFleet)),
    awaitTurn: activity(services, awaitTurn),
    awaitOutcome: activity(services, awaitOutcome),
  };
}

export function diskActivities(
  services: Services,
): DiskActivities & WorkspaceActivities & ScheduleHostActivities {
  return {
    checkpoint: activity(services, withFailureInStatus(withVerdict(checkpointAfterCatchUp))),
    startBatch: activity(services, withFailureInStatus(startBatch)),
    checkIncrement: activity(services, withFailureInStatus(checkIncrement)),
    rewrite: activity(services, withFailureInStatus(withVerdict(rewrite))),
    publish: activity(services, withFailureInStatus(publish)),
    finish: activity(services, withFailureInStatus(withVerdict(finish))),
    settle: activity(services, withFailureInStatus(withVerdict(settle))),
    verify: activity(services, withPrivateErrors(verify)),
    checkWorkspace: activity(services, withFailureInStatus(checkWorkspaceWithVerdict)),
    rewriteWorkspace: activity(services, withFailureInStatus(rewriteWorkspace)),
    settleWorkspace: activity(services, withFailureInStatus(settleWorkspace)),
    openStint: activity(services, withFailureInStatus(openStint)),
    useTool: activity(services, withFailureInStatus(useTool)),
    verifyWorkspace: activity(services, withPrivateErrors(verifyWorkspace)),
    compareTurns: activity(services, withPrivateErrors(compareTurns)),
    removeSnapshots: activity(services, withPrivateErrors(onlyInDeletion(removeSnapshots))),
    rereadInput: activity(services, rereadInput),
  };
}

/** Heartbeats while the work runs, and lets only a failure's message reach Temporal. */
function activity<Args extends unknown[], Result>(
  services: Services,
  work: (services: Services, ...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  return async (...args) => {
    const { heartbeatTimeoutMs = 0 } = activityInfo();
    const beat = setInterval(() => heartbeat(), Math.max(1000, heartbeatTimeoutMs - HEARTBEAT_MARGIN));
    try {
      return await work(services, ...args);
    } catch (error) {
      const cause = withoutQuery(error);
      throw ApplicationFailure.create({ message: messageOf(cause), type: codeOf(cause) });
    } finally {
      clearInterval(beat);
    }
  };
}

/**
 * The workflow tries a failed step again for ever, so the job's status must say what is wrong. Temporal gets
 * only the code, since the message can quote a record or what a command printed.
 */
function withFailureInStatus<Order extends JobEpoch, Result>(
  work: (services: Services, order: Order) => Promise<Result>,
): (services: Services, order: Order) => Promise<Result> {
  return async (services, order) => {
    const { db } = services.ledger;
    try {
      return await work(services, order);
    } catch (error) {
      if (isOutage(error)) throw error;
      const reason = diskFullReason(error) ?? explain(error);
      const failure = (words: string): StintError => serviceError(reason.code, words, reason.remedy);
      if (await setWaiting(db, order.jobId, order.epoch, reason))
        throw failure("The step failed. The job's status says why.");
      // The epoch has changed. The error may quote a model call or a tool's output, so it is kept out of the log too.
      const { epoch, parentId } = await getJob(db, order.jobId);
      if (epoch !== order.epoch)
        throw failure(`The step failed (${reason.code}) after the job was interrupted.`);
      // A fleet waits for an agent that has ended to clean up.
      if (parentId !== null) await setWaiting(db, parentId, (await getJob(db, parentId)).epoch, reason);
      log.warn('a step of a stopped job failed', { error: withoutQuery(error) });
      throw failure("The step failed. The worker's log says why.");
    }
  };
}

function explain(error: unknown): Reason {
  if (error instanceof StintError) return { code: error.code, message: error.message, remedy: error.remedy };
  return {
    code: 'step-failed',
    message: `A step failed: ${messageOf(withoutQuery(error))}`,
    remedy: 'It is being tried again. Remove the cause, or pause the job.',
  };
}
