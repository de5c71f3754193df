/** The work that Stint would do, in a form that any contender can take. */

import { writeFileSync } from 'node:fs';
import type Anthropic from '@anthropic-ai/sdk';
import { limitsOf } from '../core/jobs/limits.js';
import { compilePrompt } from '../core/templates/template.js';
import { recordPrompt } from '../core/windows/batch.js';
import { requestOf } from '../core/windows/frame.js';
import { readInputs } from '../inputs/index.js';
import { encode } from '../providers/index.js';
import { briefOf } from '../providers/terms.js';

/** Writes `{request, before, after, texts}`, and returns how many texts there are. */
export async function writeWork(input: string, path: string): Promise<number> {
  const brief = briefOf({});
  const question = compilePrompt(brief.prompt).apply({ text: 'TEXT' }, null);
  const call = { model: brief.model, maxTokens: limitsOf({}).maxTokens, enforceSchema: true };
  const window = encode(brief, recordPrompt(brief, question, call));
  const { messages, ...request } = requestOf(window) as unknown as Anthropic.MessageCreateParams;
  const [before, after] = String(messages[0]?.content).split('TEXT');

  // Stint calls identical texts once, so the others are given each once.
  const distinct = new Set<string>();
  for await (const { text } of readInputs([input]).records)
    if (text.trim() !== '') distinct.add(text.toWellFormed());
  writeFileSync(path, JSON.stringify({ request, before, after, texts: [...distinct] }));
  return distinct.size;
}
