import { z } from '@hono/zod-openapi';
import { resultsPage, streamResults } from '../../client/results/read.js';
import { resultPageSchema } from '../../schema/http/responses.js';
import type { Result } from '../../schema/jobs/status.js';
import { type App, errors, JOB, json, type Service, whole, yesOrNo } from '../service.js';
import { stream, streamed } from '../stream.js';

const LINES = 'application/x-ndjson';

export const part = {
  revision: whole(1).optional().describe('Default: the latest.'),
  step: z.string().optional().describe('Default: the last.'),
};

const place = {
  from: whole(0).default(0).describe('The index of the first result.'),
  ...part,
  input: yesOrNo.optional().describe('Give each result the text and columns that it answers.'),
};

export function addResults(app: App, service: Service): void {
  const { session } = service;
  app.openapi(
    {
      method: 'get',
      path: '/v1/jobs/{id}/results',
      operationId: 'listResults',
      summary: "Read a page of a batch's results, in input order",
      request: { params: JOB, query: z.strictObject({ ...place, limit: whole(1, 2000).default(100) }) },
      responses: {
        200: json(
          'A page. It ends before the first unfinished record, so it may be short or empty.',
          resultPageSchema,
        ),
        ...errors(404, 409),
      },
    },
    async (c) => c.json(await resultsPage(session, c.req.valid('param').id, c.req.valid('query')), 200),
  );

  app.openapi(
    {
      method: 'get',
      path: '/v1/jobs/{id}/results.jsonl',
      operationId: 'streamResults',
      summary: "Stream a batch's results, in input order",
      request: {
        params: JOB,
        query: z.strictObject({
          ...place,
          follow: yesOrNo
            .default(true)
            .describe('Wait for unfinished records. With `false`, the stream ends at the first of them.'),
        }),
      },
      responses: {
        200: streamed(
          'A Result on each line. If the job stops short, the connection is cut before the body ends.',
          LINES,
        ),
        ...errors(404, 409),
      },
    },
    async (c) => {
      const { id } = c.req.valid('param');
      const order = c.req.valid('query');
      // A wrong kind or revision is refused while a status code can still say so.
      const { revision } = await resultsPage(session, id, { ...order, limit: 1 });
      return stream(c, service, {
        type: LINES,
        chunks: (signal) => lines(streamResults(session, id, { ...order, revision, signal })),
      });
    },
  );
}

async function* lines(pages: AsyncIterable<Result[]>): AsyncGenerator<string> {
  for await (const page of pages) yield page.map((result) => `${JSON.stringify(result)}\n`).join('');
}
