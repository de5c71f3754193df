import { errors } from 'undici';
import { expect, onTestFinished, test, vi } from 'vitest';
import { clientFor } from '../../providers/anthropic/connect.js';
import { classify } from '../../providers/anthropic/errors.js';

const endpoint = 'http://127.0.0.1:9';
const request = { model: 'claude-haiku-5-5', max_tokens: 1, messages: [] };
const failed = (syscall, code) => Object.assign(new Error(`${syscall} ${code}`), { syscall, code });

/** What is made of a failure of the network, once it has passed through the SDK. */
function replyAfter(failure) {
  const { client, redact } = clientFor(endpoint, null, () => Promise.reject(failure));
  return client.messages
    .create(request)
    .catch((error) => classify(error, { endpoint, model: request.model, redact }));
}

test.for([
  new errors.ConnectTimeoutError(),
  new TypeError('fetch failed', { cause: new errors.ConnectTimeoutError() }),
  new AggregateError([failed('connect', 'ETIMEDOUT'), failed('connect', 'ENETUNREACH')]),
  failed('getaddrinfo', 'ENOTFOUND'),
])('a call that never connected is not charged: %s', async (failure) => {
  expect(await replyAfter(failure)).toEqual({
    kind: 'busy',
    message: expect.stringMatching(/^cannot connect \(\w+\)$/),
    retryAfter: null,
  });
});

test('a call whose route went after it was sent may have been billed', async () => {
  expect(await replyAfter(failed('read', 'EHOSTUNREACH'))).toMatchObject({
    kind: 'broken',
    maybeBilled: true,
  });
});

test("headers from the worker's environment go to no endpoint", async () => {
  vi.stubEnv('ANTHROPIC_CUSTOM_HEADERS', 'x-gateway: secret');
  onTestFinished(() => void vi.unstubAllEnvs());
  const transport = vi.fn(async () => Response.json({}));
  await clientFor(endpoint, 'dummy-key', transport).client.messages.create(request);

  const headers = new Headers(transport.mock.calls[0][1].headers);
  expect([headers.get('authorization'), headers.get('x-gateway')]).toEqual(['Bearer dummy-key', null]);
  expect(process.env.ANTHROPIC_CUSTOM_HEADERS).toBe('x-gateway: secret');
});
