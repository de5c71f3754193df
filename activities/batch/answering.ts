import { readPending } from '../../db/records.js';
import { stragglersIn } from '../../db/shipped.js';
import { BUILTIN_ENDPOINT } from '../../schema/endpoint.js';
import { shownText } from '../../schema/prompt.js';
import { workerChecker } from '../custom/answers.js';
import { recordWindow } from '../window/batch.js';
import { attempt } from './attempts.js';
import { answerPack, intoPacks } from './packs.js';
import { fitToWindow, roomFor } from './pieces.js';
import { type Bench, type CheckedBench, failure, sortOut, success, type Task, tasksFor } from './task.js';

/** Finishes the pending records of a stint's range, or as many as it can before the stint is stopped. */
export async function answerRange(given: Bench): Promise<void> {
  const bench = { ...given, checker: await workerChecker(given.brief, given.custom) };
  const size = bench.brief.endpoint === BUILTIN_ENDPOINT ? 1 : bench.limits().pack;
  const packs = intoPacks(await unanswered(bench), size, roomFor(bench));

  // After a fault the calls in flight still land, before the lease is released.
  const faults: unknown[] = [];
  const onFault = (error: unknown): void => {
    faults.push(error);
    bench.stop();
  };
  async function answer(pack: Task[]): Promise<void> {
    const alone = pack.length === 1 ? pack : await answerPack(bench, pack);
    await Promise.all(alone.map((task) => answerAlone(bench, task).catch(onFault)));
  }
  // Building a whole range's windows at once would hold up the replies that land meanwhile.
  const started: Promise<void>[] = [];
  async function feed(): Promise<void> {
    for (const pack of packs) {
      if (!(await bench.caller.wantsMore())) return;
      started.push(answer(pack).catch(onFault));
    }
  }
  await feed().catch(onFault);
  await Promise.all(started);
  if (faults.length > 0) throw faults[0];
}

/** Finishes the records that another job has answered since submission, and returns the rest. */
async function unanswered({ db, lease, brief, limits, committer }: Bench): Promise<Iterable<Task>> {
  const [records, stragglers] = await Promise.all([
    readPending(db, lease.jobId, lease.passId, lease),
    stragglersIn(db, lease),
  ]);
  const { wanted, finishes } = await sortOut(db, { jobId: lease.jobId, fresh: limits().fresh }, records);
  if (finishes.length > 0) await committer.save({ finishes });
  for (const { text, textHash } of wanted) committer.alreadyStored({ text, hash: textHash });
  return tasksFor(brief, wanted, stragglers);
}

async function answerAlone(bench: CheckedBench, task: Task): Promise<void> {
  const fitted = await fitToWindow(bench, task);
  if (fitted === null) return;
  if ('error' in fitted) {
    await bench.committer.save(failure(task, fitted.error));
    return;
  }
  await attempt(bench, {
    index: task.index,
    earlier: task.earlier,
    window: (call, feedback) => recordWindow(bench.brief, fitted.question, call, feedback),
    read: (reply) => bench.checker.read(reply, shownText(task.question)),
    entry: (judged) =>
      'output' in judged ? success(bench.lease.jobId, task, judged.output) : failure(task, judged.error),
  });
}
