/**
 * docker-compose.yml as plain processes. Commands and settings are read from that file, with its host names,
 * ports and volumes replaced by ones on this machine. A service without the `data` volume runs under
 * bubblewrap, where that folder is empty, on a machine that has or can fetch it.
 */
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { bubblewrapFor } from '../../activities/agent/workspace/sandbox/bubblewrap.js';
import type { Workspace } from '../../activities/agent/workspace/types.js';
import { type Env, startCommand } from './command.js';
import { readCompose } from './compose.js';
import { KEY } from './product.js';
import { startServers } from './servers.js';
import { makeCertificates, startTemporalFront } from './tls.js';
import { until } from './wait.js';

interface TopologyOptions {
  /** The simulator. */
  model: { url: string };
  /** Postgres demands TLS, and Temporal is reached through a front that demands TLS and an API key. */
  secure?: boolean;
  /** See `startServers`. */
  production?: boolean;
}

const secret = () => randomBytes(16).toString('hex');

/** Starts Postgres and Temporal. `up` starts the rest, and `close` ends it all. */
export async function startTopology({ model, secure, production }: TopologyOptions) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'stint-test-')));
  const data = join(root, 'data');
  for (const folder of ['in', 'out']) mkdirSync(join(data, folder), { recursive: true });
  const secrets = {
    POSTGRES_PASSWORD: secret(),
    LEDGER_PASSWORD: secret(),
    TEMPORAL_PASSWORD: secret(),
    STINT_API_TOKEN: secret(),
    TEMPORAL_API_KEY: secret(),
    ANTHROPIC_API_KEY: KEY,
  };
  const services = readCompose({
    ...secrets,
    ANTHROPIC_BASE_URL: model.url,
    OPENAI_BASE_URL: `${model.url}/v1`,
  });
  const certificates = secure ? await makeCertificates(join(root, 'certificates')) : undefined;
  const sandbox = { env: process.env, root, sandbox: { allowUnsandboxed: true } } as Workspace;
  const bubblewrap = await bubblewrapFor(sandbox);
  const servers = await startServers(join(root, 'servers'), services, { certificates, production });
  const front =
    certificates &&
    (await startTemporalFront(servers.temporalAddress, certificates, secrets.TEMPORAL_API_KEY));
  const commands: ReturnType<typeof startCommand>[] = [];

  /** Every listener is on loopback, at a port that it picks and prints. */
  const local = (text: string) =>
    text
      .replace(/^\/data/, data)
      .replace('0.0.0.0', '127.0.0.1')
      .replace(/(^|:)(9464|8484|8234)$/, (_, colon) => `${colon}0`)
      .replace('temporal:7233', front ? front.address : servers.temporalAddress)
      .replace(/http:..(localhost:8233|temporal-ui:8080)/, servers.ui ?? '')
      .replace('postgres:5432', `${secure ? 'localhost' : '127.0.0.1'}:${servers.postgresPort}`);

  function environmentOf(service: string): Env {
    const env = Object.fromEntries(
      Object.entries(services[service].environment).map(([name, value]) => [name, local(value)]),
    );
    // A container has a host name of its own.
    const container = { ANTHROPIC_API_KEY: undefined, STINT_HOST: secret().slice(0, 12) };
    const tls = certificates && {
      STINT_DATABASE_URL: `${env.STINT_DATABASE_URL}?sslmode=verify-full&sslrootcert=${certificates.ca}`,
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: certificates.ca,
      TEMPORAL_API_KEY: secrets.TEMPORAL_API_KEY,
    };
    return { ...container, STINT_HOME: join(root, 'homes', service), ...env, ...tls };
  }

  /** As `docker compose exec SERVICE stint ...`. A string is split at spaces. */
  function exec(service: string, args: string | string[], changes: Env = {}) {
    const seesData = bubblewrap === null || services[service].volumes?.includes('data:/data');
    const command = startCommand(typeof args === 'string' ? args.split(' ') : args, {
      cwd: data,
      env: { ...environmentOf(service), ...changes },
      under: seesData ? [] : [bubblewrap, '--dev-bind', '/', '/', '--tmpfs', data, '--die-with-parent'],
    });
    commands.push(command);
    return command;
  }

  /** Starts one container of a service. Signal it by `pid`, since `child` may be bubblewrap. */
  async function start(service: 'worker' | 'folder-host' | 'api' | 'dashboard', changes: Env = {}) {
    const command = exec(service, services[service].command.map(local), changes);
    const { output, child } = command;
    await until(() => output.stdout.includes('\n') || child.exitCode !== null);
    if (child.exitCode !== null) throw new Error(`${service} did not start: ${(await command.done).said}`);
    const ready: { pid: number; worker: string; metrics: string; url: string; link: string } = JSON.parse(
      output.stdout,
    );
    return { ...command, ...ready };
  }

  const environment = environmentOf('folder-host');
  return {
    /** What the folder host and the API have as /data. */
    data,
    /** What a process finds there. Null without bubblewrap, when every process finds it all. */
    dataSeenBy: bubblewrap === null ? null : (pid: number) => readdirSync(`/proc/${pid}/root${data}`),
    /** The Temporal UI, and the server itself with no front. */
    ui: servers.ui,
    temporalAddress: servers.temporalAddress,
    namespace: String(environment.TEMPORAL_NAMESPACE),
    secrets,
    certificates,
    environmentOf,
    exec,
    start,
    /** Runs a command on the folder host, to its end. */
    stint: (args: string | string[], changes?: Env) => exec('folder-host', args, changes).done,
    /** As `docker compose up`: the folder host, two workers that cannot see its disk, and the API. */
    async up() {
      const replicas = Array.from({ length: services.worker.deploy?.replicas ?? 1 }, () => start('worker'));
      const [folderHost, api, ...workers] = await Promise.all([
        start('folder-host'),
        start('api'),
        ...replicas,
      ]);
      return { folderHost, api, workers };
    },
    async sql(text: string, values: unknown[] = []) {
      const client = new pg.Client(environment.STINT_DATABASE_URL).on('error', () => {});
      await client.connect();
      return client
        .query(text, values)
        .then(({ rows }) => rows)
        .finally(() => client.end());
    },
    async close() {
      for (const { child } of commands) child.kill('SIGKILL');
      await Promise.all(commands.map(({ done }) => done));
      front?.close();
      await servers.stop();
      rmSync(root, { recursive: true, force: true });
    },
  };
}

export type Topology = Awaited<ReturnType<typeof startTopology>>;
