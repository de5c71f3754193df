import { z } from '@hono/zod-openapi';
import { requireJob } from '../../client/jobs/find.js';
import { search } from '../../client/results/search/index.js';
import { DEFAULT_LIMIT } from '../../client/results/search/request.js';
import { hitsSchema } from '../../schema/http/responses.js';
import { type App, errors, json, type Service, whole } from '../service.js';

const DATE = 'A year, a month, a day or a time, which is included.';

export function addSearch(app: App, { session }: Service): void {
  app.openapi(
    {
      method: 'get',
      path: '/v1/search',
      operationId: 'search',
      summary: "Search batches' records and answers",
      request: {
        query: z.strictObject({
          query: z.string().min(1).describe('Words, "exact phrases", OR and -exclusions.'),
          job: z.string().optional().describe("A job's whole id. Default: every job."),
          step: z.string().optional().describe('With `job`. Default: every step.'),
          source: z.string().optional(),
          role: z.string().optional(),
          since: z.string().optional().describe(DATE),
          until: z.string().optional().describe(DATE),
          limit: whole(1, 500).default(DEFAULT_LIMIT),
        }),
      },
      responses: { 200: json('The best hits first.', hitsSchema), ...errors(404, 409, 422) },
    },
    async (c) => {
      const request = c.req.valid('query');
      if (request.job !== undefined) await requireJob(session, request.job);
      return c.json({ hits: await search(session, request) }, 200);
    },
  );
}
