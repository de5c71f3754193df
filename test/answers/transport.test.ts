import Anthropic from '@anthropic-ai/sdk';
import { errors } from 'undici';
import { expect, test } from 'vitest';
import { classify } from '../../providers/anthropic/errors.js';
import { tellingUnsent } from '../../providers/transport.js';

const endpoint = 'http://127.0.0.1:9';
const request = { model: 'claude-haiku-5-5', max_tokens: 1, messages: [] };
const failed = (syscall, code) => Object.assign(new Error(`${syscall} ${code}`), { syscall, code });

/** What is made of a failure of the network, once it has passed through the SDK. */
function replyAfter(failure) {
  const fetch = tellingUnsent(() => Promise.reject(failure));
  return new Anthropic({ baseURL: endpoint, apiKey: 'dummy-key', maxRetries: 0, fetch }).messages
    .create(request)
    .catch((error) => classify(error, { endpoint, model: request.model, secrets: [] }));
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
