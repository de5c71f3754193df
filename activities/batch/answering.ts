import { combineOf } from '../../core/templates/brief.js';
import { checkedText, questionTokens } from '../../core/templates/template.js';
import { recordPrompt } from '../../core/windows/batch.js';
import { readPending } from '../../db/batch/records.js';
import { stragglersIn } from '../../db/shipments/records.js';
import { packSize } from '../../providers/index.js';
import type { Entry } from '../calls/committer.js';
import { workerChecker } from '../custom/answers.js';
import { type Answered, attempt } from './attempts.js';
import { answerInPieces, type LastStep, modelOf } from './combine.js';
import { answerPack, intoPacks } from './packs.js';
import { roomFor } from './pieces.js';
import {
  type CheckedContext,
  failure,
  type StintContext,
  splitAnswered,
  success,
  type Task,
  tasksFor,
  withAttachment,
} from './task.js';

/** Finishes the pending records of a stint's range, or as many as it can before the stint is stopped. */
export async function answerRange(given: StintContext): Promise<void> {
  const context = { ...given, checker: await workerChecker(given.brief, given.custom) };
  const size = packSize(context.brief, context.limits().pack);
  const packs = intoPacks(await unanswered(context), size, roomFor(context));

  // After an error, calls in flight are awaited and saved before the lease is released.
  const faults: unknown[] = [];
  const onFault = (error: unknown): void => {
    faults.push(error);
    context.stop();
  };
  async function answer(pack: Task[]): Promise<void> {
    const alone = pack.length === 1 ? pack : await answerPack(context, pack);
    await Promise.all(alone.map((task) => answerAlone(context, task).catch(onFault)));
  }
  // Building a whole range's windows at once would hold up the replies that arrive meanwhile.
  const started: Promise<void>[] = [];
  async function feed(): Promise<void> {
    for (const pack of packs) {
      if (!(await context.caller.wantsMore())) return;
      const loaded = pack[0]?.question.attached
        ? [await withAttachment(context.db, context.lease.jobId, pack[0])]
        : pack;
      started.push(answer(loaded).catch(onFault));
    }
  }
  await feed().catch(onFault);
  await Promise.all(started);
  if (faults.length > 0) throw faults[0];
}

/** Finishes the records that another job has answered since submission, and returns the rest. */
async function unanswered({ db, lease, brief, limits, committer }: StintContext): Promise<Iterable<Task>> {
  const [records, stragglers] = await Promise.all([
    readPending(db, lease.jobId, lease.passId, lease),
    stragglersIn(db, lease),
  ]);
  const { wanted, finishes } = await splitAnswered(
    db,
    { jobId: lease.jobId, brief, limits: limits() },
    records,
  );
  if (finishes.length > 0) await committer.save({ finishes });
  for (const record of wanted) committer.blocks.alreadyStored(record);
  return tasksFor(brief, wanted, stragglers);
}

async function answerAlone(context: CheckedContext, task: Task): Promise<void> {
  const { brief, checker, committer, lease } = context;
  const { attached } = task.question;
  const isSplit = attached ? attached.parts.length > 1 : task.tokens > roomFor(context);
  const combined = isSplit ? combineOf(brief) : '';
  const last: LastStep | null = combined === '' ? task : await answerInPieces(context, task, combined);
  if (last === null) return;
  const entry = (answered: Answered): Entry =>
    'error' in answered
      ? failure(task, answered.error)
      : success(lease.jobId, task, answered.output, {
          model: modelOf(brief, [answered, last]),
          combined,
        });
  if (!('question' in last)) {
    await committer.save(entry(last));
    return;
  }
  await attempt(context, {
    index: task.index,
    tokens: questionTokens(last.question),
    earlier: task.earlier,
    prompt: (call, feedback) => recordPrompt(brief, last.question, call, feedback),
    read: last.read ?? ((reply) => checker.read(reply, checkedText(task.question))),
    entry,
  });
}
