import { z } from '@hono/zod-openapi';
import { status } from '../../client/jobs/watch.js';
import type { Admission, Request } from '../../client/server/intake.js';
import {
  agentRequestSchema,
  type JobRequest,
  pathsRequestSchema,
  recordsRequestSchema,
  settingsSchema,
} from '../../schema/http/requests.js';
import { submissionSchema } from '../../schema/http/responses.js';
import { badRequest } from '../errors.js';
import { admitInThreads } from '../intake.js';
import { checked, jsonBody, mediaTypeOf, parseJson } from '../json.js';
import { LIMITS } from '../limits.js';
import { type App, type Call, errors, json, type Service } from '../service.js';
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

export function addSubmit(app: App, service: Service): void {
  const { session } = service;
  const admit = admitInThreads(service);

  app.openAPIRegistry.registerPath({
    method: 'post',
    path: '/v1/jobs',
    operationId: 'submitJob',
    summary: 'Start a job',
    request: {
      headers,
      body: {
        required: true,
        content: {
          'application/json': {
            schema: z.union([recordsRequestSchema, pathsRequestSchema, agentRequestSchema]),
          },
          'multipart/form-data': { schema: form, encoding: { job: { contentType: 'application/json' } } },
        },
      },
    },
    responses: {
      200: json('A repeat: the job that this idempotency key started, as it is now.', submissionSchema),
      201: json('The input is in the ledger, and the job has started.', submissionSchema),
      ...errors(403, 409, 413, 415, 422, 507),
    },
  });

  app.post('/v1/jobs', async (c: Call) => {
    const { 'idempotency-key': key } = checked(headers, c.req.header(), 'the headers');
    const start = (request: Request): Promise<Admission> => admit(request, key);
    const { jobId, warnings, isRepeat } =
      mediaTypeOf(c) === 'multipart/form-data'
        ? await withForm(c.env.incoming, service, ({ job = '{}', uploads }) =>
            start({ ...checked(settingsSchema, parseJson(job, 'The part "job"'), 'job'), uploads }),
          )
        : await start(requestOf(await jsonBody(c, 'application/json or multipart/form-data')));
    c.header('Location', `/v1/jobs/${jobId}`);
    return c.json({ job: await status(session, jobId), warnings }, isRepeat ? 200 : 201);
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
