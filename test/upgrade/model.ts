/** The model of every recorded job. It has no memory, so it goes on where a recording stopped. */
import { longRun, note, read, type Use, write } from '../agent/script.js';
import { reader } from '../probe/reader.js';
import { answerByText } from '../reliability/jobs.js';
import type { Call } from '../simulator/index.js';

export const isAgent = (call: Call) => call.request.tools !== undefined;
export const isProbe = (call: Call) => call.text.includes('</document>');

function stepOfAgent(n: number): Use[] {
  const steps: Use[][] = [
    [read('README.md'), note({ kind: 'dropped', text: `Guessing at step ${n}`, reason: 'It can be read' })],
    [write('notes/latest.txt', `step ${n}\n`)],
    [['edit', { path: 'notes/latest.txt', old: 'step', new: 'edited step' }]],
  ];
  return steps[n % steps.length];
}

export function answer(call: Call) {
  if (isAgent(call)) return longRun(7, stepOfAgent)(call);
  if (isProbe(call)) return reader()(call);
  // It relents on one topic, so that a retry succeeds.
  return answerByText(call, call.attempt === 1 || !call.text.includes('Kettle'));
}
