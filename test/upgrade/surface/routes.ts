import { createApp } from '../../../api/app.js';
import type { Service } from '../../../api/service.js';
import { type Direction, factsOfSchema, type Schema } from './schemas.js';

type Content = Record<string, { schema?: Schema }>;

interface Operation {
  operationId: string;
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: { required?: boolean; content: Content };
  responses: Record<string, { content?: Content }>;
}

/** From the OpenAPI document. Clients are generated from it, so its operations' and schemas' names count. */
export async function factsOfRoutes(): Promise<string[]> {
  // Only the document is asked for, which needs no ledger.
  const app = createApp({ token: 'unused', version: '0', log: { info() {} } } as unknown as Service);
  const { paths, components } = await (await app.request('/openapi.json')).json();
  const facts = app.routes
    .filter(({ method }) => method !== 'ALL')
    .map(({ method, path }) => `${method} ${path}`);
  const seen = new Set<string>();

  function add(at: string, schema: Schema, direction: Direction) {
    const follow = (from: string, reference: string) => {
      const name = reference.split('/').at(-1) ?? '';
      const named = `${direction === 'taken' ? 'request' : 'response'} schema ${name}`;
      if (!seen.has(named) && seen.add(named)) add(named, components.schemas[name], direction);
      return [`${from} has the schema ${name}`];
    };
    facts.push(...factsOfSchema(at, schema, direction, follow));
  }

  for (const [path, methods] of Object.entries<Record<string, Operation>>(paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      const { operationId, parameters = [], requestBody, responses } = operation;
      const route = `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ':$1')}`;
      facts.push(`${route} is called ${operationId}`);
      for (const { name, in: place, required, schema } of parameters) {
        add(`${route} ${place} ${name}`, schema, 'taken');
        if (required) facts.push(`${route} requires ${place} ${name}`);
      }
      if (requestBody?.required) facts.push(`${route} requires a body`);
      for (const [media, { schema = {} }] of Object.entries(requestBody?.content ?? {}))
        add(`${route} body ${media}`, schema, 'taken');
      for (const [status, { content = {} }] of Object.entries(responses)) {
        facts.push(`${route} ${status}`);
        for (const [media, { schema = {} }] of Object.entries(content))
          add(`${route} ${status} ${media}`, schema, 'given');
      }
    }
  }
  return facts;
}
