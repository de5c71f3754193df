/** A window as it is read back from the ledger. */
import { z } from 'zod';
import { ORIGINS } from './window.js';

export const placeSchema = z.object({
  number: z.int().min(0).describe("An agent's turn, from 1, or the index of a batch's record, from 0"),
  call: z.int().min(1).optional().describe('Which of the calls made for it, from 1. By default the last.'),
  revision: z.int().min(1).optional().describe("A batch's revision. By default the latest."),
  step: z.string().optional().describe('The step whose rows `number` counts. By default the last.'),
  group: z.boolean().optional().describe('`number` counts the entries of index.md, not the records'),
});

const sectionSchema = z.object({
  origin: z.enum(ORIGINS),
  role: z.enum(['tools', 'system', 'user', 'assistant']).describe('The part of the request that holds it'),
  tokens: z.int().describe('An estimate, of three bytes to a token'),
  breakpoint: z.boolean().describe('The request asks for everything up to its end to be cached'),
  text: z.string().describe('Exactly as sent. That of `tools` and `reply` is JSON.'),
});

const callFactsSchema = z.object({
  job: z.string().describe('The job that made the call, which is another if its answer was reused'),
  time: z.string().describe('When its outcome was committed'),
  outcome: z.string().describe('The stop reason, or the kind of error'),
  usage: z
    .object({ input: z.int(), cacheWrite: z.int(), cacheRead: z.int(), output: z.int() })
    .describe('Tokens, as the endpoint reported them'),
  dollars: z.number().nullable(),
  milliseconds: z.int(),
});

export const shownWindowSchema = z.object({
  job: z.string(),
  unit: z.enum(['turn', 'record', 'group']),
  number: z.int(),
  stint: z.int().nullable().describe('For a turn that has been answered'),
  revision: z.int().nullable().describe('For a record or a group'),
  duplicateOf: z.int().nullable().describe('The record whose calls these are, if it is another'),
  records: z
    .array(z.int())
    .describe('Those that the call was made for, as its own job and revision number them'),
  call: z.int().describe('Which of `calls` this is, from 1'),
  calls: z.array(callFactsSchema).describe('Every call made for it: retries, and the parts of a long record'),
  tokens: z.int().describe("The sum of the sections' estimates"),
  sections: z.array(sectionSchema).describe('In the order in which the model reads them'),
  request: z.record(z.string(), z.unknown()).describe('As JSON with no spaces, it is the body that was sent'),
});

export type Place = z.infer<typeof placeSchema>;
export type Section = z.infer<typeof sectionSchema>;
export type CallFacts = z.infer<typeof callFactsSchema>;
export type ShownWindow = z.infer<typeof shownWindowSchema>;
