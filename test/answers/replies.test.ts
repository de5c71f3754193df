import { expect, test } from 'vitest';
import { compileChecker } from '../../core/answers/checker.js';
import { briefOf } from '../../providers/terms.js';

async function read(options, reply, record = 'The van broke down.') {
  return (await compileChecker(briefOf(options))).read(reply, record).output ?? null;
}

test.for([
  ['<think>\nOne line, then.\n</think>\n\nA van broke.', 'A van broke.'],
  ['<thinking>Hm.</thinking>A van broke.', 'A van broke.'],
  ['One line, then.\n</think>\nA van broke.', 'A van broke.'],
  ['<think>\n\n</think>\n', null],
  ['<think>It never ends', null],
  ['Hm.</think>A van broke.', 'A van broke.'],
  ['<think>Hm.</think><think>Yes.</think>A van broke.', 'A van broke.'],
])('the text of %j is %j', async ([reply, output]) => {
  expect(await read({}, reply)).toBe(output);
});

test('tags that the record has are content', async () => {
  expect(await read({}, 'Asks about </think>.', 'What is </think>?')).toBe('Asks about </think>.');
  const text = '<think>\nOui.\n</think>\nBonjour';
  expect(await read({ prompt: 'Translate' }, text, '<think>\nYes.\n</think>\nHello')).toBe(text);
});

test.for([
  ['<think>\n```json\n{"van":2}\n```\nNo.\n</think>\n{"van":1}', { van: 1 }],
  ['<think>Draft: {"van":2}</think>\nNo van is named.', null],
  ['[Fleet notes]\n{"van":1}', { van: 1 }],
])('the JSON of %j is %j', async ([reply, output]) => {
  expect(await read({ schema: { type: 'object', required: ['van'] } }, reply)).toEqual(output);
});

test.for([
  ['label: late, explanation: a lost one would not arrive.', 'late'],
  ['late\n\nIt was not lost.', 'late'],
  ['**Label:** Late', 'late'],
  ['Late - the van broke.', 'late'],
  ['late (the van broke)', 'late'],
  ["'late' because the van broke", 'late'],
  ['Late, very late. The van broke.', 'late, very late'],
  ['<think>lost?</think>late', 'late'],
  ['late, the van broke', 'late'],
  ['Late: No', null],
  ['Late. Wait, on reflection it is lost.', null],
  ['late\nlost', null],
  ['late or lost', null],
  ['late, but mostly lost', null],
  ['Late. No, wait: lost.', null],
  ['Late? No.', null],
  ['not late', null],
  ['lately', null],
])('the label of %j is %j', async ([reply, output]) => {
  expect(await read({ labels: ['late', 'late, very late', 'lost'] }, reply)).toBe(output);
});

test.for([
  ['It won’t start', "It won't start", true],
  ['Sie rief „Halt“ – zu spät…', 'Sie rief "Halt" - zu spät...', true],
  ['cre\u0300me', 'crème', true],
  ['It won’t start', 'It wont start', false],
  ['10² parts', '102 parts', false],
])('of the record %j, %j is a quote: %j', async ([record, reply, passes]) => {
  expect(await read({ checks: [{ quoted: true }] }, reply, record)).toBe(passes ? reply : null);
});
