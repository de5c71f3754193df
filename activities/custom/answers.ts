import { compileChecker } from '../../core/answers/checker.js';
import type { Judged } from '../../core/answers/json-schema.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Reason } from '../../schema/jobs/status.js';
import type { Json } from '../../schema/json.js';
import { type CustomCode, CustomCodeTimeout, traceOf, within } from './code.js';

/** A `Checker` that also runs the brief's custom checks: last, in order, and only on what passed the rest. */
export interface WorkerChecker {
  read(reply: string, record: string): Promise<Judged>;
  accept(output: Json, record: string): Promise<Judged>;
}

/** A check gave no verdict. The answer is not at fault, so asking the model again would only cost more. */
export class BrokenCheck extends Error {
  readonly reason: Reason;

  constructor(name: string, cause: unknown) {
    super(
      `The check ${name} ${cause instanceof CustomCodeTimeout ? 'timed out' : 'threw'} instead of giving a verdict.`,
    );
    const remedy = "Its worker's log has the error. Remove the cause, then resume the job.";
    this.reason = { code: 'check-broken', message: this.message, remedy };
  }
}

export function canCheck({ checks }: Brief, custom: CustomCode | undefined): boolean {
  return checks.every(({ use }) => use === undefined || custom?.answerChecks.has(use));
}

/** A custom check that this worker lacks is passed on to `compileChecker`, which fails every answer for it. */
export async function workerChecker(brief: Brief, custom: CustomCode | undefined): Promise<WorkerChecker> {
  const here = brief.checks.flatMap(({ use: name = '' }) => {
    const check = custom?.answerChecks.get(name);
    return check === undefined ? [] : [{ name, check }];
  });
  const checks = brief.checks.filter(({ use }) => !here.some(({ name }) => name === use));
  const checker = await compileChecker({ ...brief, checks });

  async function finish(judged: Judged, text: string): Promise<Judged> {
    if ('error' in judged) return judged;
    for (const { name, check } of here) {
      const error = await within(check, undefined, (signal) =>
        check.run(structuredClone(judged.output), { text, signal }),
      ).catch((cause: unknown) => {
        custom?.log(`The check ${name} gave no verdict. ${traceOf(cause)}`);
        throw new BrokenCheck(name, cause);
      });
      if (error !== null) return { error };
    }
    return judged;
  }
  return {
    read: (reply, record) => finish(checker.read(reply, record), record),
    accept: (output, record) => finish(checker.accept(output, record), record),
  };
}
