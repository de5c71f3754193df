import type { Question } from '../../schema/batch/question.js';
import type { Derived, InputRecord, StepRow } from '../../schema/batch/record.js';
import type { Step } from '../../schema/batch/steps.js';
import type { Json } from '../../schema/json.js';
import { compileChecker } from '../answers/checker.js';
import { sha256 } from '../hash.js';
import { checkedText } from '../templates/template.js';

/** An answer that a person wrote. */
export interface Correction {
  identity: Buffer;
  key: Buffer;
  output: Json;
}

/** A correction follows its row through renames, moves and new briefs, but not through a change of its text. */
export function identityOf(
  { id, text, fields, derived }: InputRecord & { derived?: Derived },
  step: string | null = null,
): Buffer {
  const content =
    id === null || text === '' ? Object.entries(fields).sort(([a], [b]) => (a < b ? -1 : 1)) : null;
  return sha256(
    JSON.stringify([id, text, content, ...(step === null ? [] : [step, derived?.scope.item ?? null])]),
  );
}

/** Finds a row's correction. `unfit`: it has one, which fails the step's present checks. */
export async function correctionFinder(
  { name, brief }: Pick<Step, 'name' | 'brief'>,
  corrections: Map<string, Correction>,
): Promise<(row: StepRow, question: Question) => Correction | 'unfit' | undefined> {
  const checker = await compileChecker(brief);
  return (row, question) => {
    const correction =
      corrections.size === 0 ? undefined : corrections.get(identityOf(row, name).toString('hex'));
    return (
      correction &&
      ('output' in checker.accept(correction.output, checkedText(question)) ? correction : 'unfit')
    );
  };
}
