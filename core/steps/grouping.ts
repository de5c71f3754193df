/** How rows become groups, each of which is one row with a line for each member. */

import type { Datum, Question } from '../../schema/batch/question.js';
import type { StepRow } from '../../schema/batch/record.js';
import type { GroupFields, Step } from '../../schema/batch/steps.js';
import type { Json } from '../../schema/json.js';
import { StintError } from '../errors.js';
import type { Variables } from '../templates/template.js';
import { asText, compilePrompt, snakeCase, variablesOf } from '../templates/template.js';
import { oneLine } from '../text/markdown.js';
import { citationId } from './citations.js';
import type { SourceRow } from './rows.js';
import { lookUp, rowsFrom } from './rows.js';

export interface Member {
  /** Rows with the same name are in the same group. */
  group: string;
  /** What the model is shown of it, if anything. It is one line. */
  line: string | null;
}

/** A group as a row, but for its index. `output` is set if code has made the answer, and `error` if it cannot be asked. */
export type GroupRow = Omit<StepRow, 'index'> & {
  output?: Json;
  error?: string;
  carried?: 'same-brief' | 'earlier-brief';
};

/** It is given every row of the step before, in order, and then asked for each group's row. */
export interface Grouping {
  membersOf(parent: SourceRow & { groupIndex: number | null; carried: GroupRow['carried'] | null }): Member[];
  rowOf(group: string, from: number[], lines: string[]): GroupRow;
}

interface Group {
  key: Json;
  question?: Question;
  error?: string;
}

/** The grouping of a `by` step. Give `addFailed` each row that failed in an earlier step, before any `rowOf`. */
export function stepGrouping(
  step: Step,
  source: Step,
): Grouping & { addFailed(variables: Variables | null): void } {
  const { by = 'all', brief } = step;
  const prompt = compilePrompt(brief.prompt);
  const groups = new Map<string, Group>();
  let firstSource: string | undefined;
  const failed = new Map<string | null, number>();
  const keyOf = (variables: Variables): Json | undefined => (by === 'all' ? 'all' : lookUp(variables, by));
  const nameOf = (key: Json | undefined): string => asText(key).trim();
  const isShared = ({ name }: Datum): boolean => name === 'key' || name === snakeCase(by);

  function memberOf(row: StepRow): Member {
    const variables = variablesOf(row);
    const key = keyOf(variables) ?? null;
    const group = groups.get(nameOf(key)) ?? { key };
    groups.set(nameOf(key), group);
    try {
      const { instruction, data, blank } = prompt.apply(
        { ...variables, key: group.key },
        null,
        `row ${row.index}`,
      );
      const own = data.filter((datum) => !isShared(datum));
      if (blank || own.every(({ value }) => value.trim() === '')) return { group: nameOf(key), line: null };
      group.question ??= groupQuestion(instruction, data.filter(isShared), own);
      if (groupQuestion(instruction, [], own).instruction !== group.question.instruction)
        group.error =
          'its members give different instructions; in a `by` step, keep conditions and `raw` to the key';
      const line = oneLine(
        own.map(({ name, value }) => (own.length === 1 ? value : `${name}: ${value}`)).join(' | '),
      );
      if (brief.members !== 'cited') return { group: nameOf(key), line };
      firstSource ??= row.source;
      // The citations in a member's own answer are not ids of this group.
      const shown = source.brief.members === 'cited' ? line.replace(/ ?\[[^[\]]+\]/g, '') : line;
      return { group: nameOf(key), line: `[${citationId(row, firstSource)}] ${shown}` };
    } catch (error) {
      if (!(error instanceof StintError)) throw error;
      group.error ??= error.message;
      return { group: nameOf(key), line: null };
    }
  }

  return {
    membersOf: (parent) =>
      rowsFrom(step, source, parent).flatMap(({ row, skipped }) => (skipped ? [] : [memberOf(row)])),
    addFailed(variables) {
      if (variables === null) return;
      const key = keyOf(variables);
      const name = key === undefined ? null : nameOf(key);
      failed.set(name, (failed.get(name) ?? 0) + 1);
    },
    rowOf(name, from, lines) {
      const { key = null, question = NO_QUESTION, error } = groups.get(name) ?? {};
      const fields: GroupFields = {
        key,
        count: from.length,
        failed: (failed.get(name) ?? 0) + (failed.get(null) ?? 0),
      };
      // Later steps see the key under the name that it was grouped by, too.
      const scope = by === 'all' || by.includes('.') || by === 'item' ? {} : { [by]: key };
      const derived = { from: [...new Set(from)], scope, question, firstSource };
      return { ...NO_RECORD, id: name, text: lines.join('\n'), fields, derived, error };
    },
  };
}

const NO_QUESTION: Question = { instruction: '', data: [], context: null };

/** The columns of a row that stands for no one record. */
export const NO_RECORD = {
  id: null,
  source: '',
  conversation: null,
  role: null,
  time: null,
  chat: null,
  context: null,
};

/** One value of each member goes under its own name. Several go under `members`, each after its name. */
function groupQuestion(instruction: string, shared: Datum[], own: Datum[]): Question {
  const name = own.length === 1 ? (own[0] as Datum).name : 'members';
  const pointed = own.reduce(
    (text, datum) =>
      text.replaceAll(
        `(the <${datum.name}> above)`,
        own.length === 1
          ? `(the <${name}> above, one to a line)`
          : `(the ${datum.name} on each line of the <members> above)`,
      ),
    instruction,
  );
  return { instruction: pointed, data: [...shared, { name, value: '' }], context: null };
}
