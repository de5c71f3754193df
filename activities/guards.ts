/** Whoever reaches Temporal can start any activity with any arguments, and read how it ended. */
import { log } from '@temporalio/activity';
import { codeOf, serviceError, usageError } from '../core/errors.js';
import { latestRevision } from '../db/batch/passes.js';
import { isBeingDeleted } from '../db/jobs/deletion.js';
import { withoutQuery } from '../db/postgres/connection.js';
import type { Services } from './services.js';

type Activity<Order, Result> = (services: Services, order: Order) => Promise<Result>;

/** A job's state would be no guard, since anyone may cancel a job. */
export function onlyInDeletion(remove: Activity<string, void>): Activity<string, void> {
  return async (services, jobId) => {
    if (await isBeingDeleted(services.ledger.db, jobId)) return remove(services, jobId);
    throw usageError('not-being-deleted', `Job ${jobId} is not being deleted.`, 'Use `stint delete`.');
  };
}

/** Otherwise a stopped job's records could be bought under the budget of one that is running. */
export function onlyOwnPass<Order extends { jobId: string; passId: number | null }, Result>(
  work: Activity<Order, Result>,
  refusal: Result,
): Activity<Order, Result> {
  return async (services, order) => {
    const { passes, retry } = await latestRevision(services.ledger.db, order.jobId);
    const isOwn = [null, retry?.id, ...passes.map(({ id }) => id)].includes(order.passId);
    return isOwn && order.passId !== undefined ? work(services, order) : refusal;
  };
}

/** Their messages are fixed, but for a job's id. */
const PUBLIC_CODES = ['rewriting', 'workspace-busy', 'no-such-job', 'not-being-deleted'];

/** For work on a folder, whose errors can name its files. The message goes to the worker's log instead. */
export function withPrivateErrors<Args extends unknown[], Result>(
  work: (services: Services, ...args: Args) => Promise<Result>,
): (services: Services, ...args: Args) => Promise<Result> {
  return (services, ...args) =>
    work(services, ...args).catch((thrown: unknown) => {
      const error = withoutQuery(thrown);
      const code = codeOf(error) ?? 'step-failed';
      if (PUBLIC_CODES.includes(code)) throw error;
      log.warn('a step on a folder failed', { error });
      throw serviceError(
        code,
        `it met the fault ${code}. The worker's log on the folder's host says more.`,
        '',
      );
    });
}
