import { expect, test } from 'vitest';
import { z } from 'zod';
import { compileSchema } from '../../core/answers/json-schema.js';
import { describe } from '../../library/schema.js';

const CASES: [name: string, schema: z.ZodType, good: unknown, isExpressed: boolean][] = [
  ['a pattern with a flag', z.string().regex(/^abc$/i), 'ABC', false],
  ['a pattern among others', z.string().startsWith('A').regex(/c$/i), 'ABC', false],
  ['a pattern that is invalid in Unicode mode', z.string().regex(/^{b}$/), '{b}', false],
  ["a format of zod's own", z.cuid2(), 'tz4a98xxat96iws9zmbrgj3a', true],
  ['a standard format', z.iso.datetime(), '2031-03-02T10:00:00Z', true],
  ['a time without seconds', z.iso.time(), '10:00', true],
  ['an address', z.email(), 'a@example.com', true],
  ['a transform', z.string().transform(Number), '7', true],
  ['a pipe', z.string().transform(Number).pipe(z.number().min(3)), '7', false],
  ['a refinement', z.number().refine((n) => n % 2 === 1), 7, false],
  ['a default', z.number().default(1), undefined, true],
  ['a named schema', z.tuple([z.string()]).meta({ id: 'One' }), ['a'], true],
];

test.each(CASES)('%s lets through what zod accepts', async (_, field, good, isExpressed) => {
  const schema = z.object({ list: z.array(z.object({ field })) });
  const answer = JSON.parse(JSON.stringify({ list: [{ field: good }] }));
  const { jsonSchema, unexpressed } = describe(schema, 'The schema');
  expect(schema.safeParse(answer).success).toBe(true);
  expect((await compileSchema(jsonSchema))(answer)).toEqual({ output: answer });
  expect(unexpressed).toEqual(isExpressed ? [] : ['list.field']);
});
