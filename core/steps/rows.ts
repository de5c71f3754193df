/** How a step's rows follow from those of the step before: `each`, then `where`. */
import type { StepRow } from '../../schema/batch/record.js';
import type { Step } from '../../schema/batch/steps.js';
import type { RecordStatus } from '../../schema/jobs/status.js';
import type { Json } from '../../schema/json.js';
import { jsonIn } from '../answers/extract.js';
import type { Variables } from '../templates/template.js';
import { asText, variablesOf } from '../templates/template.js';

/** A row of an earlier step, with its outcome. */
export type SourceRow = StepRow & { status: RecordStatus | 'pending'; output: Json };

export function hasAnswer({ status }: SourceRow): boolean {
  return status === 'ok' || status === 'duplicate';
}

/** The value at a dotted path. A column whose name has a dot is found whole. */
export function lookUp(variables: Variables, path: string): Json | undefined {
  if (path in variables) return variables[path];
  const [head = '', ...rest] = path.split('.');
  return rest.reduce<Json | undefined>(
    (value, name) =>
      typeof value === 'object' && value !== null && Object.hasOwn(value, name)
        ? (value as Variables)[name]
        : undefined,
    variables[head],
  );
}

/** Compared as text, so that `5` in a job file matches "5" in a CSV. A list matches if any element does. */
export function matches(where: Step['where'], variables: Variables, ifUnknown = false): boolean {
  const plain = (value: Json | undefined): string => asText(value).trim().toLowerCase();
  return Object.entries(where ?? {}).every(([path, wanted]) => {
    const found = lookUp(variables, path);
    if (found === undefined && ifUnknown) return true;
    const values = Array.isArray(found) ? found : [found];
    return values.some((value) => [wanted].flat().some((each) => plain(each) === plain(value)));
  });
}

/** The rows that one row of `source` gives rise to. Their indexes are for the caller to set. */
export function rowsFrom(step: Step, source: Step, parent: SourceRow): { row: StepRow; skipped: boolean }[] {
  if (!source.isInput && !hasAnswer(parent)) return [];
  const { index, id, conversation, role, time, fields, chat, pages, attached } = parent;
  const scope = { ...parent.derived?.scope, ...(source.name !== null && { [source.name]: parent.output }) };
  // A group's text is its members' lines, which no later step sees.
  const text = source.kind === 'groups' ? '' : parent.text;
  const context = source.isInput ? parent.context : null;
  const rowWith = (more: Variables): StepRow => ({
    index,
    id,
    source: parent.source,
    conversation,
    role,
    time,
    text,
    fields,
    chat,
    pages,
    attached,
    context,
    derived: { from: [index], scope: { ...scope, ...more } },
  });
  const whole = rowWith({});
  const variables = variablesOf(whole);
  if (step.each === undefined) return [{ row: whole, skipped: !matches(step.where, variables) }];
  const ofWhole = Object.entries(step.where ?? {}).filter(([path]) => !/^item\b/.test(path));
  if (!matches(Object.fromEntries(ofWhole), variables)) return [{ row: whole, skipped: true }];
  return elementsOf(lookUp(variables, step.each)).map((item) => ({
    row: rowWith({ item }),
    skipped: !matches(step.where, { ...variables, item }),
  }));
}

/** A table's cell holds a list as JSON text. Any other value is a list of one, and a blank a list of none. */
function elementsOf(value: Json | undefined): Json[] {
  if (Array.isArray(value)) return value;
  if (value === undefined || asText(value).trim() === '') return [];
  const json = typeof value === 'string' && value.trimStart().startsWith('[') ? jsonIn(value) : null;
  return json === value ? JSON.parse(json as string) : [value];
}

/**
 * What is known of a row that failed in the first of these steps, or null if the `where` of a later one would have
 * left it out anyway.
 */
export function reachingVariables(row: StepRow, steps: Step[]): Variables | null {
  const variables = variablesOf(row);
  // A step's answer would have hidden a column of its name.
  for (const { name } of steps) if (name !== null) delete variables[name];
  return steps.slice(1).every(({ where }) => matches(where, variables, true)) ? variables : null;
}
