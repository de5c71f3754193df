import { BUILTIN_ENDPOINT } from '../../schema/endpoint.js';
import type { Judged } from '../../schema/shape.js';
import type { Fault } from '../../schema/shipment.js';
import type { Window } from '../../schema/window.js';
import type { CallSettings } from '../model/settings.js';
import type { Outcome } from './caller.js';
import type { Entry } from './committer.js';
import { finishedText } from './judge.js';
import type { Bench } from './task.js';

/** Briefs whose schema an endpoint has refused to enforce, so that this worker asks it only once. */
const unenforced = new Set<string>();

export const ABOUT_SCHEMA = /output_config|schema|grammar|extra inputs|unknown (field|param)/i;

/** Calls with the schema enforced by the server, or without if the server refuses the schema. */
export async function askNatively<Verdict extends Entry>(
  { caller, brief }: Bench,
  indexes: number[],
  windowFor: (native: boolean) => Window,
  judge: (outcome: Outcome) => Promise<Verdict>,
): Promise<Verdict | null> {
  const native = windowFor(true);
  if (!native.frame.includes('"json_schema"')) return caller.ask(native, indexes, judge);
  const name = JSON.stringify([brief.endpoint, native.model, brief.schema, brief.labels, indexes.length > 1]);
  if (!unenforced.has(name)) {
    const first = await caller.ask(
      native,
      indexes,
      async (outcome): Promise<Entry & { verdict?: Verdict }> => {
        if (outcome.kind === 'failure' && ABOUT_SCHEMA.test(outcome.message)) return {};
        const verdict = await judge(outcome);
        return { ...verdict, verdict };
      },
    );
    if (first === null || first.verdict !== undefined) return first?.verdict ?? null;
    unenforced.add(name);
  }
  return caller.ask(windowFor(false), indexes, judge);
}

export interface Attempt {
  index: number;
  /** What was wrong with the answer that a shipment brought, which was the first attempt. */
  earlier?: Fault | null;
  window(call: CallSettings, feedback?: string): Window;
  read(reply: string): Judged | Promise<Judged>;
  /** What to commit with the last call. */
  entry(judged: Judged): Entry;
}

/**
 * Asks until an answer passes: each time in a fresh window with one line on what was wrong, and last of all
 * on the fallback model. Null if the stint stopped first.
 */
export async function attempt(bench: Bench, given: Attempt): Promise<Judged | null> {
  const { index, earlier, window, read, entry } = given;
  const { attempts, fallbackModel, maxTokens } = bench.limits();
  const isBuiltIn = bench.brief.endpoint === BUILTIN_ENDPOINT;
  const own: string[] = Array(isBuiltIn ? 1 : attempts).fill(bench.brief.model);
  const fallback = fallbackModel === undefined || isBuiltIn ? [] : [fallbackModel];
  let feedback = earlier?.error;
  if (earlier) {
    own.splice(0, earlier.next === 'again' ? 1 : own.length);
    if (own.length + fallback.length === 0)
      return (await bench.committer.save(entry(earlier))) ? earlier : null;
  }

  for (
    let model = own.shift() ?? fallback.shift();
    model !== undefined;
    model = own.shift() ?? fallback.shift()
  ) {
    const call = { model, maxTokens };
    const verdict = await askNatively(
      bench,
      [index],
      (native) => window({ ...call, native }, feedback),
      async (outcome) => {
        const finished = finishedText(outcome);
        const judged: Judged | Fault = 'text' in finished ? await read(finished.text) : finished;
        const next = 'output' in judged ? 'nobody' : 'next' in judged ? judged.next : 'again';
        if (next !== 'again') own.length = 0;
        const isLast = next === 'nobody' || own.length + fallback.length === 0;
        return { ...(isLast ? entry(judged) : {}), judged, isLast };
      },
    );
    if (verdict === null || verdict.isLast) return verdict?.judged ?? null;
    if ('error' in verdict.judged) feedback = verdict.judged.error;
  }
  return null;
}
