/** What can be read of a batch beside its results. */

import { PassThrough } from 'node:stream';
import { z } from 'zod';
import { sampleAnswers, sampleOf } from '../../client/batch/sample.js';
import { evaluate } from '../../client/eval/index.js';
import { answersOf } from '../../client/eval/rows.js';
import type { Format } from '../../client/export/format.js';
import { exportJob } from '../../client/export/index.js';
import { listRevisions } from '../../client/export/revisions.js';
import { rowFilter } from '../../client/export/rows.js';
import { requireJob } from '../../client/jobs/find.js';
import { evaluationSchema } from '../../schema/batch/evaluation.js';
import { revisionsSchema, sampleSchema } from '../../schema/http/responses.js';
import { type App, errors, JOB, json, type Service, whole } from '../service.js';
import { stream, streamed } from '../stream.js';
import { part } from './results.js';

const TYPES: Record<Format, string> = {
  jsonl: 'application/x-ndjson',
  csv: 'text/csv',
  xlsx: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
  md: 'text/markdown',
};

const list = z
  .string()
  .transform((text) => [text])
  .optional();

export function addBatches(app: App, service: Service): void {
  const { session } = service;
  app.openapi(
    {
      method: 'get',
      path: '/v1/jobs/{id}/revisions',
      operationId: 'listRevisions',
      summary: "List a batch's revisions",
      request: { params: JOB },
      responses: { 200: json('Oldest first.', revisionsSchema), ...errors(404, 409) },
    },
    async (c) => c.json({ revisions: await listRevisions(session, c.req.valid('param').id) }, 200),
  );

  app.openapi(
    {
      method: 'get',
      path: '/v1/jobs/{id}/sample',
      operationId: 'getSample',
      summary: 'Read the rows and answers of a job that was submitted with `sample`',
      request: { params: JOB },
      responses: { 200: json('The sample, as far as it has got.', sampleSchema), ...errors(404, 409) },
    },
    async (c) => c.json(sampleOf(await sampleAnswers(session, c.req.valid('param').id)), 200),
  );

  app.openapi(
    {
      method: 'get',
      path: '/v1/jobs/{id}/eval',
      operationId: 'evalJob',
      summary: "Score a batch's answers against a column, or compare them with another's",
      request: {
        params: JOB,
        query: z.strictObject({
          ...part,
          truth: z
            .union([z.string(), z.array(z.string())])
            .optional()
            .describe('A column, or `field=column`. It may be repeated.'),
          against: z.string().optional().describe("Another job's whole id."),
          againstRevision: whole(1).optional().describe('A revision of that job, or of this one.'),
        }),
      },
      responses: {
        200: json('The scores.', evaluationSchema.meta({ id: 'Evaluation' })),
        ...errors(404, 409, 422),
      },
    },
    async (c) => {
      const { against: job, againstRevision: revision, ...request } = c.req.valid('query');
      if (job !== undefined) await requireJob(session, job);
      const against = (job ?? revision) === undefined ? undefined : { job, revision };
      return c.json(await evaluate(session, c.req.valid('param').id, { ...request, against }), 200);
    },
  );

  const file = streamed(
    'The file. If the export fails, the connection is cut before the body ends.',
    ...Object.values(TYPES),
  );
  app.openapi(
    {
      method: 'get',
      path: '/v1/jobs/{id}/export',
      operationId: 'exportJob',
      summary: "Download a batch's original columns with each row's status and output",
      request: {
        params: JOB,
        query: z.strictObject({
          ...part,
          format: z.enum(Object.keys(TYPES) as Format[]).default('jsonl'),
          status: list.describe('Only rows with one of these statuses, separated by commas.'),
          label: list.describe('Only rows with one of these labels.'),
        }),
      },
      responses: { 200: file, ...errors(404, 409) },
    },
    async (c) => {
      const [{ id }, order] = [c.req.valid('param'), c.req.valid('query')];
      // A wrong kind, step, revision or filter is refused while a status code can still say so.
      rowFilter((await answersOf(session.ledger.db, id, order)).pass.brief, order);
      return stream(c, service, {
        type: TYPES[order.format],
        chunks(signal) {
          const to = new PassThrough();
          exportJob(session, id, { ...order, to, signal }).then(
            () => to.end(),
            (error: Error) => to.destroy(error),
          );
          return to;
        },
      });
    },
  );
}
