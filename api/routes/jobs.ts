import { z } from '@hono/zod-openapi';
import { jobPage, status } from '../../client/jobs/watch.js';
import { jobPageSchema, jobSchema } from '../../schema/http/responses.js';
import { JOB_KINDS, JOB_STATES } from '../../schema/jobs/status.js';
import { type App, errors, JOB, json, type Service, whole } from '../service.js';

export function addJobs(app: App, { session }: Service): void {
  app.openapi(
    {
      method: 'get',
      path: '/v1/jobs',
      operationId: 'listJobs',
      summary: 'List jobs, newest first',
      request: {
        query: z.strictObject({
          kind: z.enum(JOB_KINDS).optional(),
          state: z.enum(JOB_STATES).optional(),
          from: z
            .string()
            .regex(/^[0-9]{20}[0-9a-z]+$/, "must be an earlier page's `next`")
            .optional()
            .describe("An earlier page's `next`."),
          limit: whole(1, 200).default(50),
        }),
      },
      responses: {
        200: json('A page, which may be short even if another follows.', jobPageSchema),
        ...errors(),
      },
    },
    async (c) => {
      const { limit, ...filter } = c.req.valid('query');
      return c.json(await jobPage(session, filter, limit), 200);
    },
  );

  app.openapi(
    {
      method: 'get',
      path: '/v1/jobs/{id}',
      operationId: 'getJob',
      summary: "Read a job's status",
      request: { params: JOB },
      responses: { 200: json('The job.', jobSchema), ...errors(404) },
    },
    async (c) => c.json(await status(session, c.req.valid('param').id), 200),
  );
}
