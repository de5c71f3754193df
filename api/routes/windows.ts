import { z } from '@hono/zod-openapi';
import { readWindow } from '../../client/windows/read.js';
import { placeSchema, shownWindowSchema } from '../../schema/calls/shown-window.js';
import { type App, errors, JOB, json, type Service, whole, yesOrNo } from '../service.js';

const { number, call, revision, step, group } = placeSchema.shape;

export function addWindows(app: App, { session }: Service): void {
  app.openapi(
    {
      method: 'get',
      path: '/v1/jobs/{id}/windows/{number}',
      operationId: 'getWindow',
      summary: "Show the exact request that was sent for a batch's record or an agent's turn",
      request: {
        params: JOB.extend({ number: whole(0).meta({ ...number.meta() }) }),
        query: z.strictObject({
          call: whole(1)
            .optional()
            .meta({ ...call.meta() }),
          revision: whole(1)
            .optional()
            .meta({ ...revision.meta() }),
          step,
          group: yesOrNo.optional().meta({ ...group.meta() }),
        }),
      },
      responses: { 200: json('The window.', shownWindowSchema.meta({ id: 'Window' })), ...errors(404, 409) },
    },
    async (c) => {
      const { id, number } = c.req.valid('param');
      return c.json(await readWindow(session, id, { number, ...c.req.valid('query') }), 200);
    },
  );
}
