import { readPending } from '../../db/records.js';
import { stragglersIn } from '../../db/shipped.js';
import { combineOf } from '../../schema/brief.js';
import { packSize } from '../../schema/pack-size.js';
import { questionTokens, shownText } from '../../schema/prompt.js';
import { workerChecker } from '../custom/answers.js';
import { recordWindow } from '../window/batch.js';
import { type Answered, attempt } from './attempts.js';
import { answerInPieces, type LastStep, modelOf } from './combine.js';
import type { Entry } from './committer.js';
import { answerPack, intoPacks } from './packs.js';
import { roomFor } from './pieces.js';
import { type Bench, type CheckedBench, failure, sortOut, success, type Task, tasksFor } from './task.js';

/** Finishes the pending records of a stint's range, or as many as it can before the stint is stopped. */
export async function answerRange(given: Bench): Promise<void> {
  const bench = { ...given, checker: await workerChecker(given.brief, given.custom) };
  const size = packSize(bench.brief, bench.limits().pack);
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
  const { wanted, finishes } = await sortOut(db, { jobId: lease.jobId, brief, limits: limits() }, records);
  if (finishes.length > 0) await committer.save({ finishes });
  for (const { text, textHash } of wanted) committer.alreadyStored({ text, hash: textHash });
  return tasksFor(brief, wanted, stragglers);
}

async function answerAlone(bench: CheckedBench, task: Task): Promise<void> {
  const { brief, checker, committer, lease } = bench;
  const combined = task.tokens > roomFor(bench) ? combineOf(brief) : '';
  const last: LastStep | null = combined === '' ? task : await answerInPieces(bench, task, combined);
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
  await attempt(bench, {
    index: task.index,
    tokens: questionTokens(last.question),
    earlier: task.earlier,
    window: (call, feedback) => recordWindow(brief, last.question, call, feedback),
    read: last.read ?? ((reply) => checker.read(reply, shownText(task.question))),
    entry,
  });
}
