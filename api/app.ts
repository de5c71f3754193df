import { OpenAPIHono, z } from '@hono/zod-openapi';
import type { MiddlewareHandler } from 'hono';
import { methodNotAllowed } from 'hono/method-not-allowed';
import { routePath } from 'hono/route';
import type { Logger } from 'pino';
import { requireJob } from '../client/jobs/find.js';
import { withoutQuery } from '../client/session.js';
import { codeOf, messageOf, usageError } from '../core/errors.js';
import { errorSchema } from '../schema/http/responses.js';
import { requireToken } from './auth.js';
import { explain, invalid, SEE_OPENAPI, unavailable } from './errors.js';
import { addAsk } from './routes/ask.js';
import { addBatches } from './routes/batches.js';
import { addControls } from './routes/controls.js';
import { addEvents } from './routes/events.js';
import { addJobs } from './routes/jobs.js';
import { addResults } from './routes/results.js';
import { addSearch } from './routes/search.js';
import { addSubmit } from './routes/submit.js';
import { addWindows } from './routes/windows.js';
import { type App, type Call, type Env, json, type Service } from './service.js';

export function createApp(service: Service): App {
  const app: App = new OpenAPIHono({
    defaultHook(result) {
      if (!result.success) throw invalid(result.error, `the ${result.target}`);
    },
  });
  app.onError((error, c) => refuse(c, error));
  app.notFound((c) => refuse(c, usageError('no-such-route', 'There is no such route.', SEE_OPENAPI)));
  app.use(logRequests(service.log));
  app.use(
    methodNotAllowed({
      app,
      onMethodNotAllowed(c, methods) {
        c.header('Allow', methods.join(', '));
        const message = `This route does not take ${c.req.method}.`;
        return refuse(c, usageError('wrong-method', message, `Use ${methods.join(' or ')}.`));
      },
    }),
  );
  app.use('/v1/*', requireToken(service.token), (_c, next) => {
    if (service.stopping.aborted) throw unavailable('The server is stopping.');
    return next();
  });
  app.use('/v1/jobs/:id/*', async (c, next) => {
    // A wrong method or route is the first thing wrong with a request.
    if (routeOf(c) !== null) await requireJob(service.session, c.req.param('id'));
    await next();
  });

  for (const add of [
    addSubmit,
    addJobs,
    addEvents,
    addResults,
    addBatches,
    addSearch,
    addAsk,
    addControls,
    addWindows,
    addHealth,
  ])
    add(app, service);
  app.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  const document = app.getOpenAPI31Document({
    openapi: '3.1.0',
    info: {
      title: 'Stint',
      version: service.version,
      description: 'Submit, follow and control durable LLM jobs.',
    },
    security: [{ token: [] }],
  });
  const text = JSON.stringify(document, boundIntegers);
  app.get('/openapi.json', (c) => c.body(text, 200, { 'Content-Type': 'application/json' }));
  return app;
}

/** Zod refuses an integer that a double cannot hold, which the generator leaves unsaid. */
function boundIntegers(_key: string, value: unknown): unknown {
  const isTyped = typeof value === 'object' && value !== null && 'type' in value;
  return isTyped && [value.type].flat().includes('integer')
    ? { maximum: Number.MAX_SAFE_INTEGER, ...value }
    : value;
}

function refuse(c: Call, error: unknown): Response {
  const { status, body } = explain(error);
  if (status === 503) c.header('Retry-After', '5');
  return c.json(body, status);
}

/** The pattern of the route that will answer, if one will. Middleware's end in a star. */
function routeOf(c: Call): string | null {
  const route = routePath(c, -1);
  return route.endsWith('*') ? null : route;
}

/** Only a route's pattern and a job's id are logged. A header, a path or a query could hold a token or a record's text. */
function logRequests(log: Logger): MiddlewareHandler<Env> {
  return async (c, next) => {
    const started = performance.now();
    await next();
    const { status } = c.res;
    const route = routeOf(c);
    if (status === 200 && (route === '/healthz' || route === '/readyz')) return;
    const [, job] =
      /^\/v1\/jobs\/([0-9a-f]{12})(\/|$)/.exec(c.res.headers.get('location') ?? c.req.path) ?? [];
    const cause = withoutQuery(c.error);
    const entry = {
      method: c.req.method,
      route,
      job,
      status,
      code: codeOf(cause),
      ms: Math.round(performance.now() - started),
    };
    if (cause === undefined || explain(cause).status < 500) log.info(entry, 'request');
    else log.error({ ...entry, error: messageOf(cause) }, 'request');
  };
}

function addHealth(app: App, { session, stopping }: Service): void {
  const ok = json('It is.', z.object({ ok: z.literal(true) }));
  app.openapi(
    {
      method: 'get',
      path: '/healthz',
      operationId: 'health',
      summary: 'Whether the process is up',
      security: [],
      responses: { 200: ok },
    },
    (c) => c.json({ ok: true as const }, 200),
  );
  app.openapi(
    {
      method: 'get',
      path: '/readyz',
      operationId: 'readiness',
      summary: 'Whether requests can be served',
      security: [],
      responses: { 200: ok, 503: json('Postgres is away, or the server is stopping.', errorSchema) },
    },
    async (c) => {
      if (stopping.aborted) throw unavailable('The server is stopping.');
      if (!(await session.isReachable())) throw unavailable('Postgres is not answering.');
      return c.json({ ok: true as const }, 200);
    },
  );
}
