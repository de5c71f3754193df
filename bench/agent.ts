import { mkdirSync, writeFileSync } from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';
import { costOf } from '../core/prices.js';
import { priceOf } from '../providers/index.js';
import { defaultModel } from '../providers/terms.js';
import {
  isFirstOfStint,
  longRun,
  note,
  read,
  resultsOf,
  stepOf,
  type Use,
  uses,
  windowTokens,
} from '../test/agent/script.js';
import { type Call, type Simulator, startSimulator } from '../test/simulator/index.js';
import { withRig } from './rig.js';

const AGENT_MODEL = defaultModel({}, 'agent');
const TURNS = 300;
const BAND = 50;
/** With its line numbers and the call that reads it, a page is 1,500 of the simulator's tokens. */
const PAGE_LINES = 57;
const LINE_WIDTH = 101;

const JOB = `kind: agent
brief: Read every page of the ledger, and note what you have read.
checks: none
rules:
  - Change no file.
  - Quote figures exactly as the page gives them.
  - Never contact a customer.
`;

function step(n: number): Use[] {
  const page = `pages/${n}.txt`;
  const verified = { kind: 'done', text: `Read the pages up to ${n}.`, file: page, quote: `page ${n} ` };
  return n % 5 === 0 ? [read(page), note(verified)] : [read(page)];
}

/** In US dollars, at the default model's prices. */
function inputDollars(calls: readonly Call[]): number {
  const price = priceOf({}, AGENT_MODEL) ?? { input: 0, output: 0 };
  return calls.reduce((sum, { usage }) => {
    const [cacheWrite, cacheRead] = [
      usage?.cache_creation_input_tokens ?? 0,
      usage?.cache_read_input_tokens ?? 0,
    ];
    return sum + costOf(price, { input: usage?.input_tokens ?? 0, cacheWrite, cacheRead, output: 0 });
  }, 0);
}

/** Input dollars of a job's stints, restarts included, against one cached transcript of the same turns. */
export async function agentBenchmark(): Promise<void> {
  const [stints, transcript] = await Promise.all([startSimulator(), startSimulator({ keepBodies: false })]);
  try {
    await runJob(stints);
    await replay(stints.calls, transcript);
    report(stints.calls, transcript.calls);
  } finally {
    await Promise.all([stints.close(), transcript.close()]);
  }
}

async function runJob(model: Simulator): Promise<void> {
  model.configure({ script: longRun(TURNS, step) });
  await withRig(async (rig) => {
    mkdirSync(rig.path('ws/pages'), { recursive: true });
    for (let n = 1; n <= TURNS; n++)
      writeFileSync(
        rig.path(`ws/pages/${n}.txt`),
        `${`page ${n} `.padEnd(LINE_WIDTH, 'entry ')}\n`.repeat(PAGE_LINES),
      );
    writeFileSync(rig.path('job.yaml'), JOB);
    const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'dummy-key' };
    await rig.stint(['agent', rig.path('job.yaml'), '--workspace', rig.path('ws')], {
      env,
      stats: async () => model.stats(),
    });
  });
}

/** The same prefix, calls and results, with no rules restated, no note, no restart, and a cache that never lapses. */
async function replay(calls: readonly Call[], model: Simulator): Promise<void> {
  const pages = new Map(
    calls
      .map((call) => [stepOf(call) - 1, resultsOf(call).find((text) => text.length > 3000)] as const)
      .filter(([, page]) => page),
  );
  if (pages.size !== TURNS) throw new Error(`The job read only ${pages.size} of ${TURNS} pages whole.`);
  const { system, tools } = (calls[0]?.request ?? {}) as Anthropic.MessageCreateParams;
  const client = new Anthropic({ baseURL: model.url, apiKey: 'dummy-key', maxRetries: 0 });
  const messages: Anthropic.MessageParam[] = [{ role: 'user', content: JOB }];
  for (let n = 1; n <= TURNS + 1; n++) {
    model.configure({
      script: () => ({ ...uses(['read', { path: `pages/${n}.txt` }, `step_${n}`]), thinkingTokens: 0 }),
    });
    const request = { model: AGENT_MODEL, max_tokens: 8192, system, tools, messages };
    const { content } = await client.messages.create({ ...request, cache_control: { type: 'ephemeral' } });
    const result = { type: 'tool_result', tool_use_id: `step_${n}`, content: pages.get(n) } as const;
    messages.push({ role: 'assistant', content }, { role: 'user', content: [result] });
  }
}

function report(stints: readonly Call[], transcript: readonly Call[]): void {
  console.log('turns      Stint      transcript   (input cents a turn)');
  for (let from = 1; from <= TURNS; from += BAND) {
    const cents = (calls: readonly Call[]): string =>
      ((100 * inputDollars(calls)) / BAND).toFixed(2).padEnd(11);
    const ours = stints.filter((call) => stepOf(call) >= from && stepOf(call) < from + BAND);
    console.log(
      `${`${from}-${from + BAND - 1}`.padEnd(11)}${cents(ours)}${cents(transcript.slice(from - 1, from - 1 + BAND))}`,
    );
  }
  const sizes = transcript.map(windowTokens);
  const [ours, theirs] = [inputDollars(stints), inputDollars(transcript)];
  console.log(
    `${TURNS} turns of ${Math.round((Math.max(...sizes) - Math.min(...sizes)) / TURNS)} new tokens`,
  );
  console.log(
    `Stint: $${ours.toFixed(2)} in ${stints.length} calls and ${stints.filter(isFirstOfStint).length} stints, largest window ${Math.max(...stints.map(windowTokens))}`,
  );
  console.log(
    `transcript: $${theirs.toFixed(2)} in ${transcript.length} calls, largest window ${Math.max(...sizes)}`,
  );
  console.log(`${(ours / theirs).toFixed(3)} × the transcript's input dollars`);
}
