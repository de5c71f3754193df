// The yardstick: the same requests through the same SDK, with nothing saved.
//   tsx bench/bare-loop.ts INPUT CONCURRENCY
// It prints the seconds from opening the input to the last reply.
import Anthropic from '@anthropic-ai/sdk';
import { recordWindow } from '../activities/window/batch.js';
import { briefOf } from '../client/brief.js';
import { readInputs } from '../inputs/index.js';
import { limitsOf } from '../schema/options.js';
import { compilePrompt } from '../schema/prompt.js';
import { fillFrame } from '../schema/window.js';

const [input = '', concurrency] = process.argv.slice(2);
const client = new Anthropic({ maxRetries: 0 });
const brief = briefOf({});
const question = compilePrompt(brief.prompt).apply({ text: 'TEXT' }, null);
const { frame, blocks } = recordWindow(brief, question, {
  model: brief.model,
  maxTokens: limitsOf({}).maxTokens,
  native: true,
});
const request = fillFrame(
  frame,
  blocks.map((block) => block.text),
) as unknown as Anthropic.MessageCreateParamsNonStreaming;
const [before, after] = String(request.messages[0]?.content).split('TEXT');

const started = performance.now();
// Stint calls identical texts once, so this does too.
const texts = new Set<string>();
for await (const { text } of readInputs([input]).records) if (text.trim() !== '') texts.add(text);
const queue = texts.values();
await Promise.all(
  Array.from({ length: Number(concurrency) }, async () => {
    for (const text of queue) {
      await client.messages.create({
        ...request,
        messages: [{ role: 'user', content: before + text.toWellFormed() + after }],
      });
    }
  }),
);
console.log((performance.now() - started) / 1000);
