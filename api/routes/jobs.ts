import { z } from '@hono/zod-openapi';
import { deleteJob } from '../../client/jobs/delete.js';
import { jobPage, status } from '../../client/jobs/watch.js';
import { deletionSchema, jobPageSchema, jobSchema } from '../../schema/http/responses.js';
import { JOB_KINDS, JOB_STATES } from '../../schema/jobs/status.js';
import { type App, errors, JOB, json, type Service, whole, yesOrNo } from '../service.js';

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

  app.openapi(
    {
      method: 'delete',
      path: '/v1/jobs/{id}',
      operationId: 'deleteJob',
      summary:
        'Cancel a job, and remove all that is stored for it and that no other job uses. Its folder stays.',
      request: {
        params: JOB,
        query: z.strictObject({
          force: yesOrNo.optional().describe('Go on past calls in flight, and services that do not answer.'),
        }),
      },
      responses: { 200: json('It is gone.', deletionSchema), ...errors(404, 409) },
    },
    async (c) => {
      const { job, warnings } = await deleteJob(session, c.req.valid('param').id, c.req.valid('query'));
      return c.json({ job, warnings }, 200);
    },
  );
}
