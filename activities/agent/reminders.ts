import { textOfRule } from '../../core/agent/plan.js';
import type { Reminders } from '../../core/windows/agent-ending.js';
import type { Task } from '../../db/agent/agents.js';
import { droppedPaths, rulesTold } from '../../db/agent/note.js';
import type { Db } from '../../db/postgres/query.js';
import type { Plan } from '../../schema/agent/job-file.js';
import { phaseOf, valuesOf } from './context.js';
import { fillText } from './workspace/index.js';

/** Read before every call, so that a person's correction is in the very next window. A person's rules come last. */
export async function remindersOf(
  db: Db,
  plan: Plan,
  task: Task,
  stint: Pick<Reminders, 'isTested' | 'restart'>,
): Promise<Reminders> {
  const [told, dropped] = await Promise.all([rulesTold(db, task.jobId), droppedPaths(db, task)]);
  const phase = phaseOf(plan, task);
  // A phase whose list is empty has no item to fill its rules with.
  const given = [...plan.rules, ...(phase.each !== undefined && task.item === 0 ? [] : phase.rules)];
  const rules = given.map((rule) => fillText(textOfRule(rule), valuesOf(plan, task)));
  return { rules: [...rules, ...told.map(({ text }) => text)], next: task.next, dropped, ...stint };
}
