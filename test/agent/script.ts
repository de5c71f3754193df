/** A scripted agent. It knows only what its window shows it, as a real one does. */
import { type Call, type Reply, reply, type Simulator } from '../simulator/index.js';

export type Use = [name: string, input: unknown, id?: string];

export function uses(...calls: Use[]) {
  return reply.blocks(calls.map(([name, input, id]) => ({ type: 'tool_use' as const, name, input, id })));
}

export const read = (path: string, range = {}): Use => ['read', { path, ...range }];
export const write = (path: string, content: string): Use => ['write', { path, content }];
export const shell = (command: string): Use => ['shell', { command }];
export const note = (...entries: object[]): Use => ['note', { entries }];
export const FINISH: Use = ['finish', { summary: 'All done.' }];

function blocksIn(message: Call['request']['messages'][number] | undefined) {
  return typeof message?.content === 'object' ? message.content : [];
}

function textOf(block: ReturnType<typeof blocksIn>[number] | undefined) {
  return block?.type === 'text' ? block.text : '';
}

/** The evidence and the note with which the call's stint began. */
export function openingOf(call: Call): string {
  return textOf(blocksIn(call.request.messages[0])[1]);
}

/** The text with which the window ends, after any results. */
export function closingOf(call: Call): string {
  const { messages } = call.request;
  const latest = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  return latest.map((message) => textOf(blocksIn(message).at(-1))).join('');
}

/** The window's latest statement of the rules. */
export function rulesOf(call: Call): string | undefined {
  const texts = call.request.messages.flatMap(blocksIn).map(textOf);
  return texts.findLast((text) => text.includes('Rules:\n'))?.split('Rules:\n')[1];
}

/** The results of the turn before. */
export function resultsOf(call: Call): string[] {
  return blocksIn(call.request.messages.findLast(({ role }) => role === 'user')).flatMap((block) =>
    block.type === 'tool_result' ? [String(block.content)] : [],
  );
}

export const isLastChance = (call: Call): boolean => closingOf(call).includes('last turn of this stint');
const isTested = (call: Call): boolean => closingOf(call).includes('Restart test');
export const isFirstOfStint = (call: Call): boolean =>
  blocksIn(call.request.messages[0]).length === 3 && call.request.messages.length === 1;
export const windowTokens = ({ usage }: Call): number =>
  (usage?.input_tokens ?? 0) +
  (usage?.cache_read_input_tokens ?? 0) +
  (usage?.cache_creation_input_tokens ?? 0);

/** The right answer to the restart test, read from the note. */
export function recallOf(call: Call): Use {
  const section = (heading: string) => [
    ...(new RegExp(`^${heading}:\\n((?:[n(].*\\n)*)`, 'm').exec(openingOf(call))?.[1] ?? '').matchAll(
      /^(n\d+) .*?(?:why: (.*))?$/gm,
    ),
  ];

  const dropped = section('Dropped').map(([, id, why]) => ({ id, why }));
  return ['recall', { dropped, next: /last noted: (.*)/.exec(closingOf(call))?.[1] ?? 'Follow the script.' }];
}

type Move = Use[] | Reply;
export type Step = Move | ((call: Call) => Move | Promise<Move>);

/**
 * Takes the steps in order, and then asks to finish. Unless `bare`, it also passes restart tests and lets last
 * chances go by. `seen[n]` is the call that step n answered, and `after(n)` what came of that step.
 */
export function script(model: Simulator, steps: Step[], { bare = false } = {}) {
  const seen: Call[] = [];
  model.configure({
    async script(call) {
      if (!bare && isLastChance(call)) return uses(['note', { next: 'Follow the script.' }]);
      const step = steps[seen.length] ?? [FINISH];
      seen.push(call);
      const move = typeof step === 'function' ? await step(call) : step;
      if (!Array.isArray(move)) return move;
      return uses(...(!bare && isTested(call) ? [recallOf(call), ...move] : move));
    },
  });
  const call = (n: number): Call => {
    const found = seen.at(n);
    if (found === undefined) throw new Error(`Step ${n} was never reached.`);
    return found;
  };
  return { seen, call, after: (n: number): string => model.calls[call(n).sequence]?.text ?? '' };
}

/** The number of the step that a window calls for, where each step's first call has the id `step_<n>`. */
export function stepOf(call: Call): number {
  const ids = call.request.messages
    .flatMap(blocksIn)
    .flatMap((block) => (block.type === 'tool_use' ? [block.id] : []));
  const last = ids.findLast((id) => id.startsWith('step_'));
  return last
    ? Number(last.slice(5)) + 1
    : Number(/last noted: step (\d+)/.exec(JSON.stringify(blocksIn(call.request.messages[0])))?.[1] ?? 1);
}

/** A script with no memory, so that it is right whichever calls a crash makes it answer twice. */
export function longRun(last: number, step: (n: number) => Use[]): (call: Call) => Reply {
  return (call) => {
    const n = stepOf(call);
    if (isLastChance(call))
      return uses([
        'note',
        { entries: [{ kind: 'done', text: `Took the steps before ${n}.` }], next: `step ${n}` },
      ]);
    const [[name, input] = FINISH, ...rest] = n > last ? [] : step(n);
    return uses(...(isTested(call) ? [recallOf(call)] : []), [name, input, `step_${n}`], ...rest);
  };
}
