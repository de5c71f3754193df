/** The model of every recorded job. It has no memory, so it goes on where a recording stopped. */
import { longRun, note, read, type Use, write } from '../agent/script.js';
import { reader } from '../probe/reader.js';
import { answerByText } from '../reliability/jobs.js';
import { type Call, reply } from '../simulator/index.js';
import { stepOf, themesReply } from '../simulator/themes.js';
import { eachAgent } from '../steps/fleet-support.js';

export const isInFleet = (call: Call) => JSON.stringify(call.request.messages[0]).includes('Add part #');
export const isAgent = (call: Call) => call.request.tools !== undefined && !isInFleet(call);
export const isOfImage = (call: Call) => call.text.includes('Describe the picture');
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
  if (isInFleet(call)) return eachAgent((n) => [[write(`parts/T${n}.txt`, `part ${n}\n`)]])(call);
  if (isProbe(call)) return reader()(call);
  if (isOfImage(call)) return reply.text('A grey square.');
  if (stepOf(call) !== undefined) return themesReply(call);
  // It relents on one topic, so that a retry succeeds.
  return answerByText(call, call.attempt === 1 || !call.text.includes('Kettle'));
}
