import { setTimeout } from 'node:timers/promises';
import { z } from '@hono/zod-openapi';
import { status, watch } from '../../client/jobs/watch.js';
import type { Session } from '../../client/session.js';
import { isAtRest } from '../../core/jobs/state.js';
import { explain } from '../errors.js';
import { type App, errors, JOB, type Service, whole } from '../service.js';
import { stream, streamed } from '../stream.js';

/** On top of the wait between a watch's own readings, which makes it about two a second. */
const PAUSE = 300;

const EVENTS = [
  '`status`: a Job, at once and whenever it changes.',
  '`checkpoint`: a CheckpointReport.',
  '`end`: the Job, once it has ended or needs a person; the stream then closes.',
  '`error`: an Error, after which the stream closes and may be opened again.',
].join(' ');

export function addEvents(app: App, service: Service): void {
  const { session } = service;
  app.openapi(
    {
      method: 'get',
      path: '/v1/jobs/{id}/events',
      operationId: 'watchJob',
      summary: "Follow a job's progress as server-sent events",
      request: {
        params: JOB,
        headers: z.object({
          'last-event-id': whole(0)
            .optional()
            .describe('Also send the checkpoint reports made since this event.'),
        }),
      },
      responses: {
        200: streamed(EVENTS, 'text/event-stream'),
        ...errors(404),
      },
    },
    async (c) => {
      const { id } = c.req.valid('param');
      const since = c.req.valid('header')['last-event-id'] ?? (await status(session, id)).checkpoint?.id ?? 0;
      return stream(c, service, {
        type: 'text/event-stream',
        chunks: (signal) => events(session, id, since, signal),
        keepAlive: ': keep-alive\n\n',
        farewell: (error) => event('error', explain(error).body),
      });
    },
  );
}

function event(name: string, data: unknown, id?: number): string {
  return `event: ${name}\n${id === undefined ? '' : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`;
}

/** An event's id is that of the last checkpoint report, which is all that a new stream could miss. */
async function* events(
  session: Session,
  jobId: string,
  since: number,
  signal: AbortSignal,
): AsyncGenerator<string> {
  let [seen, last] = [since, ''];
  for await (const { status: job, reports } of watch(session, jobId, since, signal)) {
    for (const report of reports) {
      seen = report.id;
      yield event('checkpoint', report, seen);
    }
    const now = event('status', job, seen);
    if (now !== last) yield now;
    last = now;
    if (isAtRest(job)) yield event('end', job, seen);
    else await setTimeout(PAUSE, undefined, { signal });
  }
}
