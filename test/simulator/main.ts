// Runs the simulator as its own process, for benchmarks:
//   tsx test/simulator/main.ts '{"latency":200,"limits":{"tier":"start","startEmpty":true}}'
//   tsx test/simulator/main.ts '{"latency":{"median":200,"sigma":1,"seed":7}}'
// It prints its URL, serves `GET /_stats` and `POST /_reset` too, and exits when stdin closes.

import { z } from 'zod';
import { seedOf } from './digest.js';
import { type Call, type Limits, startSimulator, tiers } from './index.js';
import { themesReply } from './themes.js';

const positive = z.number().positive();
const logNormal = z.strictObject({
  median: positive,
  sigma: positive.default(1),
  max: positive.default(60_000),
  seed: z.number().default(1),
});
const limitsShape = z.strictObject({
  tier: z.enum(['start', 'build', 'scale']).optional(),
  requestsPerMinute: positive.optional(),
  inputTokensPerMinute: positive.optional(),
  outputTokensPerMinute: positive.optional(),
  startEmpty: z.boolean().optional(),
  burstSeconds: positive.optional(),
  ramp: z.strictObject({ step: positive, windowMs: positive.optional() }).optional(),
});
const optionsShape = z.strictObject({
  latency: z.union([z.number().min(0), logNormal]).default(0),
  limits: limitsShape.optional(),
  keys: z.array(z.string()).optional(),
  compatible: z.boolean().optional(),
  contextWindow: positive.optional(),
  batchEndsAfter: z.number().min(0).optional(),
  keepBodies: z.boolean().default(false),
  /** Answers as examples/themes.yaml expects. */
  themes: z.boolean().optional(),
});

/** Depends on the order of arrival alone, so that any two clients meet the same series of delays. */
function heavyTailed({ median, sigma, max, seed }: z.infer<typeof logNormal>): (call: Call) => number {
  return ({ sequence }) => {
    const uniform = (name: string): number => (seedOf(`${seed} ${sequence} ${name}`) + 1) / 2 ** 32;
    const normal = Math.sqrt(-2 * Math.log(uniform('radius'))) * Math.cos(2 * Math.PI * uniform('angle'));
    return Math.min(max, median * Math.exp(sigma * normal));
  };
}

function withTier({ tier, ...limits }: z.infer<typeof limitsShape>): Limits {
  return { ...(tier && tiers[tier]), ...limits };
}

function readOptions(json: string): z.infer<typeof optionsShape> {
  try {
    return optionsShape.parse(JSON.parse(json));
  } catch (error) {
    console.error(`Bad simulator options: ${error instanceof z.ZodError ? z.prettifyError(error) : error}`);
    process.exit(2);
  }
}

const { latency, limits, themes, ...rest } = readOptions(process.argv[2] ?? '{}');
const model = await startSimulator({
  ...rest,
  script: themes ? themesReply : undefined,
  latency: typeof latency === 'number' ? latency : heavyTailed(latency),
  limits: limits && withTier(limits),
});
console.log(model.url);
process.stdin.on('end', () => void model.close()).resume();
