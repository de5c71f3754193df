/** A control is in the ledger when it returns. The workers carry it out; `settled` says when they have. */
import { z } from '@hono/zod-openapi';
import { decide, tell } from '../../client/agent/guide.js';
import * as control from '../../client/jobs/control.js';
import { requireWorker } from '../../client/jobs/find.js';
import { setLimits } from '../../client/jobs/limits.js';
import { startRepair } from '../../client/jobs/repair.js';
import { status } from '../../client/jobs/watch.js';
import { budgetOf } from '../../core/jobs/limits.js';
import {
  approvalSchema,
  denialSchema,
  limitChangesSchema,
  limitsShownSchema,
  repairRequestSchema,
  resumeRequestSchema,
  tellRequestSchema,
} from '../../schema/http/requests.js';
import { jobSchema, reportSchema } from '../../schema/http/responses.js';
import type { Options } from '../../schema/jobs/options.js';
import { bodyOf } from '../json.js';
import { type App, errors, JOB, json, type Service } from '../service.js';

const nothing = z.strictObject({});

export function addControls(app: App, { session }: Service): void {
  function add<Body>(
    verb: string,
    summary: string,
    schema: z.ZodType<Body>,
    act: (id: string, body: Body) => Promise<unknown>,
  ): void {
    app.openAPIRegistry.registerPath({
      method: 'post',
      path: `/v1/jobs/{id}/${verb}`,
      operationId: `${verb}Job`,
      summary,
      request: { params: JOB, body: { ...json('', schema), required: !schema.safeParse({}).success } },
      responses: { 200: json('The job, as it is now.', jobSchema), ...errors(404, 409, 413, 415, 422) },
    });
    app.post(`/v1/jobs/:id/${verb}`, async (c) => {
      const id = c.req.param('id');
      await act(id, await bodyOf(c, schema));
      return c.json(await status(session, id));
    });
  }

  add('pause', 'Make no more calls until the job is resumed', nothing, (id) => control.pause(session, id));
  add('cancel', 'End a job, keeping what it has done', nothing, (id) => control.cancel(session, id));
  add('resume', 'Check the disk against the ledger, then go on', resumeRequestSchema, (id, { limits = {} }) =>
    control.resume(session, id, limits),
  );
  add('retry', 'Send the failed records again, and only those', resumeRequestSchema, (id, { limits = {} }) =>
    control.retry(session, id, limits),
  );
  add(
    'repair',
    'Keep a copy of damaged files, and rebuild them from the ledger',
    repairRequestSchema,
    async (id, { accept = false }) => {
      await requireWorker(session, id);
      await startRepair(session, id, accept);
    },
  );
  add('approve', 'Let the call that an agent is waiting on be made, once', approvalSchema, (id, { call }) =>
    decide(session, id, { approved: true, call }),
  );
  add('deny', 'Refuse the call that an agent is waiting on', denialSchema, (id, denial) =>
    decide(session, id, { approved: false, ...denial }),
  );
  add('tell', 'Answer a question that an agent has asked', tellRequestSchema, (id, { question, text }) =>
    tell(session, id, text, question),
  );

  app.openapi(
    {
      method: 'post',
      path: '/v1/jobs/{id}/verify',
      operationId: 'verifyJob',
      summary: 'Compare every byte on disk with the ledger; a discrepancy halts the job',
      request: { params: JOB },
      responses: { 200: json('The report, whether or not it is `ok`.', reportSchema), ...errors(404, 409) },
    },
    async (c) => {
      const { id } = c.req.valid('param');
      await requireWorker(session, id);
      return c.json(await control.verify(session, id), 200);
    },
  );

  const limits = { path: '/v1/jobs/{id}/limits', request: { params: JOB } } as const;
  const shown = json('The limits that are set.', limitsShownSchema);
  app.openapi(
    {
      ...limits,
      method: 'get',
      operationId: 'getLimits',
      summary: "Read a job's limits",
      responses: { 200: shown, ...errors(404) },
    },
    async (c) => c.json(shownLimits(await setLimits(session, c.req.valid('param').id, {})), 200),
  );
  app.openAPIRegistry.registerPath({
    ...limits,
    method: 'patch',
    operationId: 'setLimits',
    summary: "Change a job's limits without interrupting or resuming it",
    request: { params: JOB, body: json('', limitChangesSchema) },
    responses: { 200: shown, ...errors(404, 413, 415, 422) },
  });
  app.patch('/v1/jobs/:id/limits', async (c) => {
    const options = await setLimits(session, c.req.param('id'), await bodyOf(c, limitChangesSchema));
    return c.json(shownLimits(options));
  });
}

/** The budget is the one in force, which may be the default. */
function shownLimits(options: Options): z.infer<typeof limitsShownSchema> {
  return limitsShownSchema.parse({ ...options, budget: budgetOf(options) });
}
