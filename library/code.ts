/** Checks what a program gives to `startWorker`, and puts it in the form that the steps call. */
import { inspect } from 'node:util';
import { z } from 'zod';
import { usageError } from '../core/errors.js';
import { customToolNameSchema, effectSchema, secondsSchema } from '../schema/agent/tools.js';
import { customNameSchema } from '../schema/jobs/custom.js';
import type { Json } from '../schema/json.js';
import type { CustomCode } from '../workers/custom.js';
import type { AnswerCheck, Hook, Tool, WorkerOptions, WorkspaceCheck } from './custom.js';
import { describe, parse } from './schema.js';
import type { Result } from './types.js';

const SECONDS = 120;
const REMEDY = 'docs/library.md describes tools, checks and hooks.';

const method = z.custom((value) => typeof value === 'function', 'Expected a function');
const named = { name: customNameSchema, timeout: secondsSchema.optional() };

function listOf(piece: z.ZodType<{ name: string }>): z.ZodType {
  return z
    .array(piece)
    .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'Two have the same name')
    .optional();
}

const workerSchema = z.strictObject({
  tools: listOf(
    z.object({
      ...named,
      name: customToolNameSchema,
      description: z.string().min(1),
      effect: effectSchema.optional(),
      run: method,
    }),
  ),
  checks: listOf(
    z
      .object({
        ...named,
        schema: z.unknown().optional(),
        answer: method.optional(),
        workspace: method.optional(),
      })
      .refine(
        ({ schema, answer, workspace }) => ((schema ?? answer) === undefined) !== (workspace === undefined),
        'Give either workspace, or schema or answer',
      ),
  ),
  hooks: listOf(
    z
      .object({ ...named, onResults: method.optional(), onStop: method.optional() })
      .refine(({ onResults, onStop }) => (onResults ?? onStop) !== undefined, 'Give onResults or onStop'),
  ),
});

type Piece<Kind extends Exclude<keyof CustomCode, 'log'>> = NonNullable<ReturnType<CustomCode[Kind]['get']>>;

export function customCodeOf(options: WorkerOptions, log: CustomCode['log']): CustomCode {
  const { error } = workerSchema.safeParse(options);
  if (error !== undefined) throw usageError('bad-worker', z.prettifyError(error), REMEDY);
  const { tools = [], checks = [], hooks = [] } = options;
  if (tools.length + checks.length + hooks.length === 0)
    throw usageError(
      'bad-worker',
      'The worker has no tool, check or hook.',
      'For an ordinary one, run `stint worker`.',
    );

  const byName = <Given extends { name: string; timeout?: number }, Made>(
    all: readonly Given[],
    make: (given: Given) => Made,
  ): Map<string, Made & { seconds: number }> =>
    new Map(all.map((given) => [given.name, { ...make(given), seconds: given.timeout ?? SECONDS }]));
  const isOfWorkspace = (check: AnswerCheck | WorkspaceCheck): check is WorkspaceCheck =>
    check.workspace !== undefined;
  return {
    tools: byName(tools, toolOf),
    answerChecks: byName(
      checks.filter((check): check is AnswerCheck => !isOfWorkspace(check)),
      answerCheckOf,
    ),
    workspaceChecks: byName(
      checks.filter(isOfWorkspace),
      (check): Pick<Piece<'workspaceChecks'>, 'run'> => ({
        run: async (context) => faultIn(await check.workspace(context)),
      }),
    ),
    hooks: byName(hooks, hookOf),
    log,
  };
}

function hookOf(hook: Hook): Omit<Piece<'hooks'>, 'seconds'> {
  return {
    onResults: hook.onResults && ((lines, context) => hook.onResults?.(lines as Result<Json>[], context)),
    onStop: hook.onStop?.bind(hook),
  };
}

function toolOf(tool: Tool): Omit<Piece<'tools'>, 'seconds'> {
  const { name, description, effect = 'unsafe' } = tool;
  const { jsonSchema } = describe(tool.input, `The input of the tool ${name}`);
  if (jsonSchema.type !== 'object')
    throw usageError(
      'bad-schema',
      `The input of the tool ${name} is not an object.`,
      'Wrap it in z.object().',
    );
  return {
    description,
    effect,
    inputSchema: { ...jsonSchema, type: 'object' },
    async run(given, context) {
      const input = await parse(tool.input, given);
      if ('error' in input) return { unfit: input.error };
      const returned = await tool.run(input.value, context);
      return returned instanceof Error ? { error: returned.message } : { output: textOf(returned) };
    },
  };
}

/** Never throws, since the tool has had its effect. */
function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  try {
    return JSON.stringify(value, null, 1) ?? 'Done.';
  } catch {
    return inspect(value, { depth: 8 });
  }
}

function answerCheckOf(check: AnswerCheck): Pick<Piece<'answerChecks'>, 'run'> {
  return {
    async run(output, context) {
      const parsed = check.schema === undefined ? { value: output } : await parse(check.schema, output);
      return 'error' in parsed ? parsed.error : faultIn(await check.answer?.(parsed.value, context));
    },
  };
}

/** A check that returns `false` means to fail, and must not pass for want of words. */
function faultIn(verdict: unknown): string | null {
  if (verdict === undefined || verdict === null) return null;
  if (typeof verdict === 'string' && verdict.trim() !== '') return verdict;
  throw new TypeError(
    `A check returns what is wrong, or nothing, but this one returned ${inspect(verdict)}.`,
  );
}
