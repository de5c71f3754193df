import { Liquid, type Template, Tokenizer, TypeGuards } from 'liquidjs';
import type { Datum, Question } from '../../schema/batch/question.js';
import type { Derived, InputRecord, StepRow } from '../../schema/batch/record.js';
import type { Json } from '../../schema/json.js';
import { messageOf, usageError } from '../errors.js';
import { sum } from '../text/counts.js';
import { estimateTokens } from '../text/tokens.js';

export type Variables = Record<string, Json>;

interface Prompt {
  /** A template with no value of the record in it is shown the text. */
  readsText: boolean;
  /** The names under which its outputs are shown as data. */
  dataNames: string[];
  /** `where` names the record, should the template fail on it. */
  apply(variables: Variables, context: string | null, where?: string): Question & { blank: boolean };
}

/** Every column under its own name and in snake case, below the names that every record has and a step's scope. */
export function variablesOf(
  record: Omit<InputRecord, 'chat' | 'error' | 'attachment'> & { derived?: Derived },
): Variables {
  const variables: Variables = Object.create(null);
  for (const [name, value] of Object.entries(record.fields)) variables[snakeCase(name)] = value;
  Object.assign(variables, record.fields);
  for (const name of ['index', 'id', 'source', 'conversation', 'role', 'time'] as const) {
    variables[name] ??= record[name];
  }
  variables.text = record.text;
  variables.fields = record.fields;
  return Object.assign(variables, record.derived?.scope);
}

export function snakeCase(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '_')
    .replace(/^_|_$/g, '');
}

/** What stands between `raw` and `endraw` tags is sent as typed. */
export const RAW_BLOCK = /\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw\s*-?%\}/gs;

/** Milliseconds, and characters or items made. A template runs in the process that submits, which may be a server. */
const RENDER_LIMITS = { renderLimit: 5000, memoryLimit: 100_000_000 };

/**
 * Compiles a Liquid template. Each `{{ output }}` is lifted out of the instruction and marked off as data,
 * unless its last filter is `raw`. Values are never parsed, so a record cannot act as a template.
 */
export function compilePrompt(source: string): Prompt {
  // An empty `templates` map leaves `include` and `render` with no file to read.
  const liquid = new Liquid({ strictFilters: true, templates: {}, timezoneOffset: 0, ...RENDER_LIMITS });
  let data: Datum[] = [];
  liquid.registerFilter('as_data', (value: unknown, name: string): string => {
    return `(the <${addDatum(data, name, asText(value))}> above)`;
  });

  let trusted: string[] = [];
  liquid.registerFilter('raw', (value: unknown): string => {
    trusted.push(asText(value));
    return asText(value);
  });

  let template: Template[];
  let variables: string[];
  const dataNames: string[] = [];
  try {
    variables = liquid.globalVariablesSync(liquid.parse(source), { partials: false });
    template = liquid.parse(liftOutputs(source, dataNames));
  } catch (error) {
    throw usageError(
      'bad-prompt',
      `The prompt is not a valid template: ${messageOf(error)}`,
      "Write fields as {{ name }}, as in 'Summarise: {{ text }}'.",
    );
  }

  const impliesText = variables.length === 0 || !/\{\{|\becho\s/.test(source.replace(RAW_BLOCK, ''));
  return {
    readsText: impliesText || variables.includes('text'),
    dataNames,
    apply(values: Variables, context: string | null, where = 'a record') {
      [data, trusted] = [[], []];
      const instruction = render(liquid, template, values, where);
      if (impliesText && data.length === 0) addDatum(data, 'text', asText(values.text));
      // Beside data, a raw value only adjusts the instruction, as the language of a translation does.
      const shown = data.length > 0 ? data.map((datum) => datum.value) : trusted;
      const named =
        shown.length > 0 ? shown : variables.map((name) => asText(values[name]).replace(/^\[\]$/, ''));
      const blank = instruction === '' || named.every((value) => value.trim() === '');
      return { instruction, data, context, blank };
    },
  };
}

/** Renders a template with its values in place, for text that is not a window. */
export function renderText(source: string, values: Variables): string {
  const liquid = new Liquid({
    strictFilters: true,
    templates: {},
    timezoneOffset: 0,
    outputEscape: asText,
    ...RENDER_LIMITS,
  });
  return render(liquid, liquid.parse(source), values, `row ${values.index}`);
}

function render(liquid: Liquid, template: Template[], values: Variables, where: string): string {
  try {
    return String(liquid.renderSync(template, values)).trim();
  } catch (error) {
    throw usageError(
      'bad-prompt',
      `The prompt fails on ${where}: ${messageOf(error)}`,
      'Correct or simplify it. A template cannot include files, and its time and memory are limited.',
    );
  }
}

/** Adds the name that it gives each output to `names`. */
function liftOutputs(source: string, names: string[]): string {
  return new Tokenizer(source)
    .readTopLevelTokens()
    .map((token) => {
      if (!TypeGuards.isOutputToken(token) || /\|\s*raw\s*$/.test(token.content)) return token.getText();
      const subject = token.content.replace(/\|.*/s, '').replace(/^fields\b/, '');
      const name = snakeCase(subject) || 'value';
      names.push(name);
      const [open, close] = [token.trimLeft ? '{{-' : '{{', token.trimRight ? '-}}' : '}}'];
      return `${open} ${token.content} | as_data: "${name}" ${close}`;
    })
    .join('');
}

function addDatum(data: Datum[], wanted: string, value: string): string {
  for (let copy = 1; ; copy++) {
    const name = copy === 1 ? wanted : `${wanted}_${copy}`;
    const existing = data.find((datum) => datum.name === name);
    if (existing === undefined) data.push({ name, value });
    if (existing === undefined || existing.value === value) return name;
  }
}

export function asText(value: unknown): string {
  if (value === null || value === undefined) return '';
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** Everything of the record that the model is shown. With no data, that is the raw values in the instruction. */
export function shownText({ data, instruction }: Question): string {
  return data.length === 0 ? instruction : data.map((datum) => datum.value).join('\n');
}

/** A character that is never part of a text. Shipments store only the text that an answer is checked against. */
export const ATTACHMENT_MARK = '\ufffe';

/** What an answer is checked against. It begins with the mark exactly when the model saw more than this. */
export function checkedText(question: Question): string {
  return (question.attached ? ATTACHMENT_MARK : '') + shownText(question).replace(/^\ufffe+/, '');
}

/** About how many tokens a question adds to the fixed parts of a window. */
export function questionTokens({ instruction, data, context, attached }: Question): number {
  const tagged = data.reduce(
    (sum, { name, value }) => sum + estimateTokens(value) + estimateTokens(name) * 2 + 6,
    0,
  );
  return (
    estimateTokens(instruction) +
    tagged +
    sum(attached?.parts ?? [], ({ tokens }) => tokens) +
    (context === null ? 0 : estimateTokens(context) + 60)
  );
}

/** Stands for the text of a record that is sent as an attachment. */
export const ATTACHED = '(the attached file)';

/** What is asked about a row. A group carries its own question, which was made from its members'. */
export function questionOf(
  prompt: Prompt,
  row: StepRow,
  variables?: Variables,
  where?: string,
): Question & { blank: boolean } {
  const own = row.derived?.question;
  if (own === undefined) {
    const values = variables ?? variablesOf(row);
    const { attached } = row;
    if (attached === undefined || !prompt.readsText) return prompt.apply(values, row.context, where);
    // A PDF holds the text of its other pages too, so that is not sent twice.
    return {
      ...prompt.apply(Object.assign(Object.create(null), values, { text: ATTACHED }), row.context, where),
      attached,
    };
  }
  const data = own.data.map((datum, at) =>
    at === own.data.length - 1 ? { ...datum, value: row.text } : datum,
  );
  return { ...own, data, blank: row.text === '' };
}
