/** The credentials of Bedrock and Vertex, which expire, and which are the caller's and not the worker's. */
import { readFileSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { describe, expect, vi } from 'vitest';
import { accessFrom } from '../../providers/access.js';
import { priceOf } from '../../providers/index.js';
import { AWS_SECRET, errors } from '../simulator/index.js';
import { messages, test } from '../support/product.js';
import { providerEnv } from '../support/providers.js';
import { startProxy } from '../support/proxy.js';
import { commandFor, connectTo, RUN, SECRET } from './support.js';

const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };

describe.for(['bedrock', 'vertex'] as const)('%s', (provider) => {
  test('calls share a token, and one that is withdrawn is replaced without a failure', async ({
    user,
    model,
    onTestFinished,
  }) => {
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('ANTHROPIC_CUSTOM_HEADERS', 'X-Own: workers-own').stubEnv(
      'AWS_BEARER_TOKEN_BEDROCK',
      'workers-own',
    );
    vi.stubEnv('AWS_PROFILE', 'workers-own').stubEnv('GOOGLE_CLOUD_QUOTA_PROJECT', 'workers-own');
    const send = await connectTo(provider, providerEnv(provider, model, user.dir, { aws: 'temporary' }));
    const threeCalls = async () => (await Promise.all([send(), send(), send()])).map(({ kind }) => kind);
    expect([await threeCalls(), model.tokens.length]).toEqual([Array(3).fill('completion'), 1]);
    model.expireTokens();
    expect([await threeCalls(), model.tokens.length]).toEqual([Array(3).fill('completion'), 2]);
    expect(JSON.stringify(model.calls.map(({ headers }) => headers))).not.toContain('workers-own');
  });

  test('missing and expired credentials pause the job, and it goes on once only their file has changed', async ({
    user,
    model,
  }) => {
    const file = provider === 'bedrock' ? 'aws-credentials' : 'google-credentials.json';
    const changes = { ...NO_KEYS, AWS_SHARED_CREDENTIALS_FILE: file, GOOGLE_APPLICATION_CREDENTIALS: file };
    const { env, stint } = commandFor(provider, user, model, changes);
    function logIn(key: string) {
      if (provider === 'vertex') providerEnv(provider, model, user.dir, { key });
      else user.write(file, `[default]\naws_access_key_id=${key}\naws_secret_access_key=${AWS_SECRET}\n`);
    }
    const paused = {
      state: 'paused',
      failed: 0,
      spend: { dollars: 0 },
      reason: { code: 'bad-credentials', remedy: expect.stringContaining('login') },
    };
    user.write('in.jsonl', messages(3));
    user.write(file, '');
    expect((await stint(RUN)).json).toMatchObject(paused);
    logIn('old-key');
    model.configure({ expiredKeys: ['old-key'] });
    expect((await user.stint('resume out --json', env)).json).toMatchObject(paused);
    logIn('new-key');
    expect((await user.stint('resume out --json', env)).json).toMatchObject({ state: 'complete', ok: 3 });
  });
});

test('a token is renewed before it expires', async ({ user, model, onTestFinished }) => {
  const send = await connectTo('bedrock', providerEnv('bedrock', model, user.dir, { aws: 'temporary' }));
  await send();
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now() + 56 * 60_000);
  await send();
  expect([model.tokens.length, model.calls.length]).toEqual([2, 2]);
});

test("Google's token comes through the caller's proxy, and an outage there only delays the job", async ({
  user,
  model,
  onTestFinished,
}) => {
  const proxy = await startProxy();
  onTestFinished(() => proxy.close());
  const send = await connectTo('vertex', {
    ...providerEnv('vertex', model, user.dir),
    HTTP_PROXY: proxy.url,
  });
  model.configure({ intercept: () => errors.http(503) });
  expect(await send()).toMatchObject({ kind: 'busy', maybeBilled: false });
  model.configure({ intercept: undefined });
  expect(await send({ model: 'claude-haiku-4-5-20251001' })).toMatchObject({ kind: 'completion' });
  expect(proxy.passages.map(({ target }) => target).join()).toMatch(/_google\/token.*rawPredict/);
});

test("a role is assumed through the caller's proxy", async ({ user, model, onTestFinished }) => {
  const proxy = await startProxy();
  onTestFinished(() => proxy.close());
  user.write('token', 'dummy');
  const send = await connectTo('bedrock', {
    ...providerEnv('bedrock', model, user.dir),
    ...NO_KEYS,
    AWS_ROLE_ARN: 'arn:aws:iam::000000000000:role/dummy',
    AWS_WEB_IDENTITY_TOKEN_FILE: user.path('token'),
    AWS_ENDPOINT_URL_STS: `${model.url}/sts`,
    HTTP_PROXY: proxy.url,
  });
  // The simulator has no STS, so only the route can be seen.
  expect(await send()).toMatchObject({ kind: 'blocked' });
  expect(proxy.passages[0].target).toContain('/sts');
});

test('Bedrock takes a bearer token, and an older model under its older API version', async ({
  user,
  model,
}) => {
  const send = await connectTo(
    'bedrock',
    providerEnv('bedrock', model, user.dir, { aws: 'bearer', key: SECRET }),
  );
  expect(await send({ model: 'claude-sonnet-4-6' })).toMatchObject({ kind: 'completion' });
  expect(model.calls[0].headers.authorization).toBe(`Bearer ${SECRET}`);
});

test('a region names the endpoint, and a regional one costs a tenth more', () => {
  expect([accessFrom({}, 'bedrock'), accessFrom({}, 'vertex')]).toEqual([null, null]);
  expect(accessFrom({ AWS_REGION: 'eu-west-1' }, 'bedrock')?.endpoint).toBe(
    'https://bedrock-mantle.eu-west-1.api.aws/anthropic',
  );
  expect(() => accessFrom({ AWS_REGION: 'a.test/' }, 'bedrock')).toThrow('AWS_REGION');
  const prices = ['global', 'eu', 'us-east5'].map(
    (region) => priceOf(accessFrom({ CLOUD_ML_REGION: region }, 'vertex') ?? {}, 'claude-sonnet-5-5')?.output,
  );
  expect(prices).toEqual([10, 11, 11]);
});

test('no SDK but that of the job is loaded', async ({ user, model }) => {
  const hooks = `import { appendFileSync } from 'node:fs';
    export function load(url, context, next) {
      appendFileSync(${JSON.stringify(user.path('loaded'))}, url + '\\n');
      return next(url, context);
    }`;
  user.write('hooks.mjs', hooks);
  user.write(
    'watch.mjs',
    `import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);`,
  );
  const watched = { NODE_OPTIONS: `--import=${pathToFileURL(user.path('watch.mjs'))}` };
  const env = {
    ...providerEnv('openai', model, user.dir),
    ...providerEnv('bedrock', model, user.dir),
    ...providerEnv('vertex', model, user.dir),
    ...watched,
  };
  function loadedSdks() {
    const files = new Set(user.read('loaded').match(/^file:.*/gm));
    // The bundler heads each module with a comment that holds its path.
    const paths = [...files].flatMap((url) =>
      url.includes('/dist/chunks/') ? readFileSync(fileURLToPath(url), 'utf8').match(/^\/\/ .*/gm) : url,
    );
    return new Set(
      paths
        .join()
        .match(/(?<=node_modules\/)(openai|@anthropic-ai\/\w+-sdk|@aws-sdk|google-auth-library)(?=\/)/g),
    );
  }
  user.write('in.jsonl', messages(1));
  await user.stint('down');
  for (const command of ['--help', RUN, 'status out']) expect((await user.stint(command, env)).code).toBe(0);
  expect(loadedSdks()).toEqual(new Set());
  await user.stint('run in.jsonl --out other --provider openai --model gpt-5-nano', env);
  expect(loadedSdks()).toEqual(new Set(['openai']));
});
