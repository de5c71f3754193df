import { z } from '@hono/zod-openapi';
import { requireJob } from '../../client/jobs/find.js';
import { EMBED_BRIEFLY, findHits } from '../../client/results/search/index.js';
import { DEFAULT_LIMIT } from '../../client/results/search/request.js';
import { DEFAULT_AROUND, show } from '../../client/results/show.js';
import { hitsSchema, shownSchema } from '../../schema/http/responses.js';
import { type App, errors, JOB, json, type Service, whole, yesOrNo } from '../service.js';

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
          all: yesOrNo.optional().describe('A hit must have every word.'),
          similar: yesOrNo
            .optional()
            .describe('Also match by meaning. The server fetches a model on first use.'),
          job: z.string().optional().describe("A job's whole id. Default: every job."),
          step: z.string().optional().describe('With `job`. Default: every step.'),
          source: z.string().optional(),
          conversation: z.string().optional(),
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
      const { hits, spellings, unembedded } = await findHits(session, request, { embedFor: EMBED_BRIEFLY });
      return c.json({ hits, spellings, unembedded }, 200);
    },
  );

  app.openapi(
    {
      method: 'get',
      path: '/v1/jobs/{id}/show/{index}',
      operationId: 'show',
      summary: 'Open a hit among the records around it',
      request: {
        params: JOB.extend({ index: whole(0) }),
        query: z.strictObject({
          around: whole(0, 500).default(DEFAULT_AROUND).describe('How many records to show on each side.'),
          step: z.string().optional().describe("The hit's step. Default: the input's records."),
          group: yesOrNo.optional().describe('The index is that of a `group` hit without a step.'),
        }),
      },
      responses: { 200: json('The records, in input order.', shownSchema), ...errors(404, 409) },
    },
    async (c) => {
      const { id, index } = c.req.valid('param');
      return c.json(await show(session, id, { index, ...c.req.valid('query') }), 200);
    },
  );
}
