import type { RouteConfig } from '@hono/zod-openapi';
import { z } from '@hono/zod-openapi';
import { status } from '../../client/jobs/watch.js';
import type { Admission, Purpose } from '../../client/server/intake.js';
import {
  agentRequestSchema,
  type JobRequest,
  pathsRequestSchema,
  recordsRequestSchema,
  settingsSchema,
} from '../../schema/http/requests.js';
import { estimateSchema, submissionSchema } from '../../schema/http/responses.js';
import { badRequest } from '../errors.js';
import { admitInThreads } from '../intake.js';
import { checked, jsonBody, mediaTypeOf, parseJson } from '../json.js';
import { LIMITS } from '../limits.js';
import { type App, type Call, errors, JOB, json, type Service } from '../service.js';
import { withForm } from '../upload.js';

const headers = z.object({
  'idempotency-key': z
    .string()
    .regex(/^[\x21-\x7e]{1,255}$/, 'must be 1 to 255 ASCII characters, with no spaces')
    .optional()
    .describe('A repeat of the request under the same key returns the job that the first one started.'),
});

const form = z.strictObject({
  job: settingsSchema.optional(),
  file: z
    .array(z.string().meta({ format: 'binary' }))
    .min(1)
    .max(LIMITS.files)
    .describe('In any format that `stint run` reads.'),
});

function submissionBody(...forms: z.ZodType[]): NonNullable<RouteConfig['request']>['body'] {
  return {
    required: true,
    content: {
      'application/json': { schema: z.union([recordsRequestSchema, pathsRequestSchema, ...forms]) },
      'multipart/form-data': { schema: form, encoding: { job: { contentType: 'application/json' } } },
    },
  };
}

const BAD_INPUT = errors(403, 409, 413, 415, 422, 507);

export function addSubmit(app: App, service: Service): void {
  const { session } = service;
  const admit = admitInThreads(service);

  async function receive(c: Call, purpose: Purpose, key?: string): Promise<Admission> {
    if (mediaTypeOf(c) === 'multipart/form-data')
      return withForm(c.env.incoming, service, ({ job = '{}', uploads }) =>
        admit(
          { ...checked(settingsSchema, parseJson(job, 'The part "job"'), 'job'), uploads, ...purpose },
          key,
        ),
      );
    const request = requestOf(await jsonBody(c, 'application/json or multipart/form-data'));
    if ('agent' in request && Object.keys(purpose).length > 0) throw badRequest('This route is for batches.');
    return admit({ ...request, ...purpose }, key);
  }

  async function started(c: Call, { jobId, warnings }: Admission, code: 200 | 201): Promise<Response> {
    c.header('Location', `/v1/jobs/${jobId}`);
    return c.json({ job: await status(session, jobId), warnings }, code);
  }

  app.openAPIRegistry.registerPath({
    method: 'post',
    path: '/v1/jobs',
    operationId: 'submitJob',
    summary: 'Start a job',
    request: { headers, body: submissionBody(agentRequestSchema) },
    responses: {
      200: json('A repeat: the job that this idempotency key started, as it is now.', submissionSchema),
      201: json('The input is in the ledger, and the job has started.', submissionSchema),
      ...BAD_INPUT,
    },
  });
  app.post('/v1/jobs', async (c: Call) => {
    const admission = await receive(
      c,
      {},
      checked(headers, c.req.header(), 'the headers')['idempotency-key'],
    );
    return started(c, admission, admission.isRepeat ? 200 : 201);
  });

  app.openAPIRegistry.registerPath({
    method: 'post',
    path: '/v1/jobs/{id}/revisions',
    operationId: 'reviseJob',
    summary: "Replace a batch's input and settings, and buy only the answers that change",
    request: { params: JOB, body: submissionBody() },
    responses: {
      200: json('The job. A repeat makes no new revision.', submissionSchema),
      ...BAD_INPUT,
      ...errors(404),
    },
  });
  app.post('/v1/jobs/:id/revisions', async (c: Call) =>
    started(c, await receive(c, { revises: c.req.param('id') }), 200),
  );

  app.openAPIRegistry.registerPath({
    method: 'post',
    path: '/v1/estimates',
    operationId: 'estimateJob',
    summary: 'Say what a batch would cost, and store and spend nothing',
    request: { body: submissionBody() },
    responses: { 200: json('What is left to buy.', estimateSchema), ...BAD_INPUT },
  });
  app.post('/v1/estimates', async (c: Call) => {
    const { estimate, warnings } = await receive(c, { estimate: true });
    return c.json({ ...estimate, warnings });
  });
}

/** The form is chosen first, so that an error speaks only of the one that was meant. */
function requestOf(body: unknown): JobRequest {
  const forms = { agent: agentRequestSchema, records: recordsRequestSchema, paths: pathsRequestSchema };
  const [, schema] = Object.entries(forms).find(([key]) => key in Object(body)) ?? [];
  if (schema !== undefined) return checked<JobRequest>(schema, body, 'the body');
  throw badRequest(
    'The body names no input.',
    'Give `records`, `paths` or `agent`, or upload files as multipart/form-data.',
  );
}
