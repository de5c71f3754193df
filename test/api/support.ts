import { existsSync, readdirSync } from 'node:fs';
import { connect } from 'node:net';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, onTestFinished } from 'vitest';
import type { Env } from '../support/command.js';
import type { User } from '../support/product.js';
import { until } from '../support/wait.js';

export const TOKEN = 'a-token-for-tests-0123456789';

export function form(files: Record<string, string | Uint8Array>, job?: object) {
  const body = new FormData();
  for (const [name, content] of Object.entries(files)) body.append('file', new Blob([content]), name);
  if (job !== undefined) body.append('job', JSON.stringify(job));
  return body;
}

export function eventsIn(text: string) {
  return [...text.matchAll(/^event: (.*)\n(?:id: (.*)\n)?data: (.*)\n\n/gm)].map(
    ([, name, id, data = '']) => ({
      name,
      id,
      data: JSON.parse(data),
    }),
  );
}

/** Starts `stint serve`. Every reply that `call` gets is held to the server's own OpenAPI document. */
export async function serve(user: User, flags = '', env: Env = { STINT_API_TOKEN: TOKEN }) {
  const command = user.start(`serve --port 0 --out out --json ${flags}`.trim(), env);
  onTestFinished(() => void command.child.kill('SIGKILL'));
  const printed = await Promise.race([until(() => JSON.parse(command.output.stdout)), command.done]);
  if (printed.url === undefined) throw new Error(command.output.stderr);
  const url: string = printed.url;
  const authorization = `Bearer ${printed.token ?? TOKEN}`;
  const document = JSON.parse(await (await fetch(`${url}/openapi.json`)).text());
  const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(document, 'api');

  function expectDocumented(method: string, path: string, status: number, json: unknown) {
    const route = Object.keys(document.paths).find((each) =>
      new RegExp(`^${each.replace(/{\w+}/g, '[^/?]+')}(\\?|$)`).test(path),
    );
    const pointer =
      route === undefined || status === 405
        ? ['components', 'schemas', 'Error']
        : [
            'paths',
            route,
            method.toLowerCase(),
            'responses',
            `${status}`,
            'content',
            'application/json',
            'schema',
          ];
    ajv.validate(
      `api#/${pointer.map((step) => encodeURIComponent(step.replaceAll('/', '~1'))).join('/')}`,
      json,
    );
    expect(ajv.errors).toBeNull();
  }

  /** `line` is as in "GET /v1/jobs". An object is sent as JSON, and a string as it is. */
  function send(
    line: string,
    body?: object | string,
    headers: Record<string, string> = {},
    signal?: AbortSignal,
  ) {
    const [method, path] = line.split(' ');
    const isForm = body instanceof FormData;
    return fetch(url + path, {
      method,
      signal,
      headers: { authorization, ...(!isForm && { 'content-type': 'application/json' }), ...headers },
      body: isForm || typeof body === 'string' ? body : JSON.stringify(body),
    });
  }

  async function call(...args: Parameters<typeof send>) {
    const response = await send(...args);
    const json = JSON.parse(await response.text());
    const [method = '', path = ''] = args[0].split(' ');
    expectDocumented(method, path, response.status, json);
    return { status: response.status, headers: response.headers, json };
  }

  /** Follows a job's events to their end, and returns its status. */
  async function rest(id: string) {
    const last = eventsIn(await (await send(`GET /v1/jobs/${id}/events`)).text()).at(-1);
    expect(last?.name).toBe('end');
    return last?.data;
  }

  /** Begins an upload, on a connection of its own, that promises `length` bytes or else is chunked. */
  function beginUpload(length?: number) {
    const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
    const heard = { text: '' };
    socket.setEncoding('utf8').on('data', (text) => {
      heard.text += text;
    });
    const size = length === undefined ? 'Transfer-Encoding: chunked' : `Content-Length: ${length}`;
    const head = `Host: localhost\r\nAuthorization: ${authorization}\r\nContent-Type: multipart/form-data; boundary=B`;
    socket.write(`POST /v1/jobs HTTP/1.1\r\n${head}\r\n${size}\r\n\r\n`);
    const write = (text: string) =>
      socket.write(length === undefined ? `${Buffer.byteLength(text).toString(16)}\r\n${text}\r\n` : text);
    write('--B\r\nContent-Disposition: form-data; name="file"; filename="a.jsonl"\r\n\r\n');
    return { socket, write, heard };
  }

  const uploads = () =>
    existsSync(user.path('out/.uploads')) ? readdirSync(user.path('out/.uploads'), { recursive: true }) : [];
  return { ...command, url, token: printed.token, document, send, call, rest, beginUpload, uploads };
}
