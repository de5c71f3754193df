import { readInputs } from '../inputs/index.js';
import { startSimulator } from '../test/simulator/index.js';
import { withRig } from './rig.js';

const BUDGET = 4000;

/** Sends documents through a small window, and checks from the simulator's log that all their text was sent. */
export async function splittingBenchmark({ input }: { input: string }): Promise<void> {
  const simulator = await startSimulator();
  const env = { ANTHROPIC_BASE_URL: simulator.url, ANTHROPIC_API_KEY: 'dummy-key' };
  await withRig((rig) =>
    rig.stint(['run', input, '--out', rig.path('out'), '--window-tokens', String(BUDGET)], { env }),
  ).finally(() => simulator.close());

  const pieces = new Set(
    simulator.calls.map((call) => /<(text[\d-]*)>\n(.*)\n<\/\1>/s.exec(call.text)?.[2] ?? ''),
  );
  const lengths = [...new Set([...pieces].map((piece) => piece.length))]
    .filter(Boolean)
    .sort((a, b) => b - a);
  let [documents, unsent] = [0, 0];
  for await (const { text } of readInputs([input]).records) {
    documents++;
    let rest = text.toWellFormed();
    for (
      let length: number | undefined = 0;
      length !== undefined;
      length = lengths.find((each) => each <= rest.length && pieces.has(rest.slice(0, each)))
    ) {
      rest = rest.slice(length);
    }
    unsent += rest.trim().length;
  }
  const largest = Math.max(...simulator.calls.map((call) => call.usage?.input_tokens ?? 0));
  console.log(
    `${documents} documents, ${simulator.calls.length} calls, largest window ${largest} of ${BUDGET} tokens, ${unsent} characters unsent`,
  );
  if (unsent > 0 || largest > BUDGET)
    throw new Error('Text was left unsent, or a window was over its budget.');
}
