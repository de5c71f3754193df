import { z } from '@hono/zod-openapi';
import { requireJob } from '../../client/jobs/find.js';
import { ask } from '../../client/results/ask.js';
import { EMBED_BRIEFLY } from '../../client/results/search/index.js';
import { providerSchema } from '../../schema/calls/endpoint.js';
import { hitsSchema } from '../../schema/http/responses.js';
import { bodyOf } from '../json.js';
import { type App, errors, json, type Service } from '../service.js';

const questionSchema = z.strictObject({
  question: z.string().min(1).max(4000),
  job: z.string().optional().describe("A job's whole id. Default: every job."),
  similar: z.boolean().optional(),
  since: z.string().optional(),
  until: z.string().optional(),
  limit: z.int().min(1).max(50).optional().describe('The most passages to send. Default: 8.'),
  provider: providerSchema.optional(),
  model: z.string().min(1).optional(),
});

const answerSchema = z.object({
  answer: z.string().nullable().describe('Null unless a checked quote supports it.'),
  citations: z.array(
    z.object({
      job: z.string(),
      step: z.string().nullable(),
      index: z.int(),
      id: z.string().nullable(),
      quote: z.string(),
    }),
  ),
  passages: hitsSchema.shape.hits,
  job: z.string().nullable().describe('The job that holds the call.'),
  dollars: z.number().nullable(),
});

export function addAsk(app: App, { session }: Service): void {
  app.openAPIRegistry.registerPath({
    method: 'post',
    path: '/v1/ask',
    operationId: 'ask',
    summary: 'Answer a question from the records that bear on it, with citations',
    request: { body: { ...json('', questionSchema), required: true } },
    responses: { 200: json('The answer.', answerSchema), ...errors(404, 409, 413, 415, 422) },
  });
  app.post('/v1/ask', async (c) => {
    const request = await bodyOf(c, questionSchema);
    if (request.job !== undefined) await requireJob(session, request.job);
    return c.json(await ask(session, request, { signal: c.req.raw.signal, embedFor: EMBED_BRIEFLY }));
  });
}
