/**
 * The Temporal UI behind a password. Whatever is sent to Temporal can be read and forged by all who reach it,
 * so a control is written to the ledger here, and the update that follows only reads the outcome.
 */
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { basicAuth } from 'hono/basic-auth';
import { HTTPException } from 'hono/http-exception';
import { proxy } from 'hono/proxy';
import { z } from 'zod';
import { control } from '../activities/dashboard/control.js';
import { openingPage } from '../core/dashboard/opening-page.js';
import { messageOf, usageError } from '../core/errors.js';
import { KINDS } from '../core/jobs/kinds.js';
import { jobsLink } from '../core/temporal/links.js';
import { jobOfWorkflow } from '../db/jobs/jobs.js';
import { withoutQuery } from '../db/postgres/connection.js';
import type { Ledger } from '../db/postgres/query.js';
import { CONTROLS, type ControlName } from '../schema/temporal/dashboard.js';

const USER = 'stint';

/** What the UI posts for "Send an Update". A payload is JSON in base64. */
const updateSchema = z.looseObject({
  request: z.looseObject({
    meta: z.looseObject({}).optional(),
    input: z.looseObject({
      args: z.looseObject({ payloads: z.array(z.looseObject({ data: z.string() })).nullish() }).nullish(),
    }),
  }),
});

interface DashboardOptions {
  ledger: Ledger;
  namespace: string;
  host: string;
  /** Asked for each request, since another program may take the port of a UI that has stopped. */
  findUi(): Promise<string | null>;
  listen: string;
  port: number;
}

export interface RunningDashboard {
  /** Holds the password, which lasts as long as the process. */
  link: string;
  close(): void;
}

export async function startDashboard(options: DashboardOptions): Promise<RunningDashboard> {
  const { listen, port } = options;
  const password = randomBytes(24).toString('base64url');
  const app = createApp(options, password);
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, listen), 'listening').catch((error: unknown) => {
    const message = `Cannot listen on port ${port} of ${listen}: ${messageOf(error)}`;
    throw usageError('cannot-listen', message, 'Check --listen and --port.', error);
  });
  const bound = server.address() as AddressInfo;
  const host = bound.family === 'IPv6' ? `[${bound.address}]` : bound.address.replace('0.0.0.0', '127.0.0.1');
  return {
    link: `http://${USER}:${password}@${host}:${bound.port}/open`,
    close: () => server.close().closeAllConnections(),
  };
}

function createApp({ ledger, namespace, host, findUi }: DashboardOptions, password: string): Hono {
  async function forward(c: Context, body?: string): Promise<Response> {
    const ui = await findUi();
    if (ui === null) return c.json({ message: 'Stint is down. Run `stint up`.' }, 503);
    const { pathname, search } = new URL(c.req.url);
    const {
      authorization: _password,
      'content-length': _length,
      connection: _connection,
      ...headers
    } = c.req.header();
    const { method, signal } = c.req.raw;
    const sent = body ?? (c.req.raw.body && (await c.req.arrayBuffer()));
    return proxy(ui + pathname + search, { method, headers, body: sent, signal, redirect: 'manual' });
  }

  const app = new Hono();
  app.onError((error, c) =>
    error instanceof HTTPException
      ? error.getResponse()
      : c.json({ message: messageOf(withoutQuery(error)) }, 502),
  );
  app.get('/healthz', (c) => c.text('ok'));
  // A browser would send a cookie to every port of the machine, but sends this password to one port only.
  app.use(basicAuth({ username: USER, password }));
  app.use(async (c, next) => {
    // The browser also adds the password to requests that other pages make.
    const origin = c.req.header('origin');
    if (origin !== undefined && origin.replace(/^https?:\/\//, '') !== c.req.header('host'))
      return c.json({ message: 'The request came from another site.' }, 403);
    return next();
  });
  // A page whose address holds a password may not use `fetch`, so the link leads on to one without.
  app.get('/open', (c) => c.html(openingPage(namespace, jobsLink(new URL(c.req.url).origin, namespace))));
  app.post('/api/v1/namespaces/:namespace/workflows/:workflowId/update/:name', async (c) => {
    const { workflowId, name } = c.req.param();
    const update = updateSchema.parse(await c.req.json());
    const job = await jobOfWorkflow(ledger.db, workflowId);
    const isOurs = c.req.param('namespace') === namespace && job !== undefined;
    if (isOurs && Object.hasOwn(CONTROLS[KINDS[job.kind].workflow], name)) {
      const id = randomUUID();
      const typed = Buffer.from(update.request.input.args?.payloads?.[0]?.data ?? '', 'base64').toString();
      const data: unknown = typed === '' ? undefined : JSON.parse(typed);
      await control(ledger, { jobId: job.id, id, name: name as ControlName, data }, { role: 'owner', host });
      update.request.meta = { ...update.request.meta, updateId: id };
    }
    return forward(c, JSON.stringify(update));
  });
  app.all('*', (c) => forward(c));
  return app;
}
