/** The Postgres and Temporal of docker-compose.yml as plain processes, set up by the scripts in deploy/. */
import { setMaxListeners } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import which from 'which';
import { run } from '../../activities/os/programs.js';
import { type Context, endChildren, ownChildren, startChild } from '../../workers/stack/children.js';
import { prepareHome } from '../../workers/stack/home.js';
import { reservePort } from '../../workers/stack/ports.js';
import { preparePostgres } from '../../workers/stack/postgres.js';
import { dataFolderOf } from '../../workers/stack/postgres-programs.js';
import type { RunOnce } from '../../workers/stack/restarter.js';
import { prepareTemporal } from '../../workers/stack/temporal.js';
import { obtainTemporal } from '../../workers/stack/temporal-program.js';
import { type ComposeService, REPOSITORY } from './compose.js';
import type { Certificates } from './tls.js';

type Services = Record<string, ComposeService>;

const PATIENCE = 180_000;
const started = (run: RunOnce) => new Promise((resolve, reject) => run(resolve).catch(reject));
const inRepository = (text: string) => text.replace(/^\/deploy/, `${REPOSITORY}deploy`);

function runOnce({ command, environment }: ComposeService, changes: NodeJS.ProcessEnv) {
  const env = { PATH: process.env.PATH, ...environment, ...changes };
  return run(command.map(inRepository), env, AbortSignal.timeout(PATIENCE));
}

/** What psql would send for a script that uses `\getenv`. The embedded Postgres comes without psql. */
function statementsOf(path: string, env: Record<string, string>) {
  const script = readFileSync(inRepository(path), 'utf8');
  const variables = Object.fromEntries(
    [...script.matchAll(/^\\getenv (\w+) (\w+)$/gm)].map(([, name, from]) => [name, env[from]]),
  );
  return script
    .replace(/^(--|\\getenv).*/gm, '')
    .split(';')
    .map((statement) => statement.replace(/:'(\w+)'/g, (_, name) => pg.escapeLiteral(variables[name])));
}

/** Returns the port. With certificates, the ledger can be reached only over TLS. */
async function startPostgres(context: Context, { postgres }: Services, certificates?: Certificates) {
  const { url, runOnce: start } = await preparePostgres(context);
  await started(start);
  const statements = statementsOf('/deploy/databases.sql', postgres.environment);
  if (certificates) {
    const rules = join(dataFolderOf(context.home), 'pg_hba.conf');
    writeFileSync(rules, `hostnossl ledger all all reject\n${readFileSync(rules, 'utf8')}`);
    const settings = { ssl: 'on', ssl_cert_file: certificates.cert, ssl_key_file: certificates.key };
    const changes = Object.entries(settings).map(([name, value]) => `alter system set ${name} = '${value}'`);
    statements.push(...changes, 'select pg_reload_conf()');
  }
  const client = new pg.Client(url);
  await client.connect();
  try {
    for (const statement of statements) await client.query(statement);
  } finally {
    await client.end();
  }
  return new URL(url).port;
}

async function startDevelopmentTemporal(context: Context) {
  const { address, ui, runOnce: start } = await prepareTemporal(context);
  await started(start);
  return { address, ui };
}

/** It has no UI, which is a program of its own. */
async function startProductionTemporal(context: Context, services: Services, postgresPort: string) {
  await runOnce(services['temporal-schema'], { SQL_HOST: '127.0.0.1', SQL_PORT: postgresPort });
  const { environment } = services.temporal;
  const env: NodeJS.ProcessEnv = {
    ...environment,
    PATH: process.env.PATH,
    POSTGRES_SEEDS: '127.0.0.1',
    DB_PORT: postgresPort,
    BIND_ON_IP: '127.0.0.1',
    DYNAMIC_CONFIG_FILE_PATH: inRepository(environment.DYNAMIC_CONFIG_FILE_PATH),
  };
  const listeners = ['FRONTEND', 'MATCHING', 'HISTORY', 'WORKER'].flatMap((part) => [
    `${part}_GRPC_PORT`,
    `${part}_MEMBERSHIP_PORT`,
  ]);
  for (const name of [...listeners, 'FRONTEND_HTTP_PORT'])
    env[name] = String(await reservePort(context, 'temporal'));
  startChild(context, 'temporal', ['temporal-server', 'start'], env);
  return { address: `127.0.0.1:${env.FRONTEND_GRPC_PORT}`, ui: null };
}

/** `production`: the server that the compose file names, on Postgres, if its two programs are on PATH. */
export async function startServers(
  home: string,
  services: Services,
  { certificates, production }: { certificates?: Certificates; production?: boolean },
) {
  prepareHome(home);
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  const context: Context = { home, env: process.env, signal: ended.signal, progress() {} };
  async function stop() {
    ended.abort();
    await endChildren(ownChildren());
  }
  const isInstalled = ['temporal-server', 'temporal-sql-tool'].every((name) =>
    which.sync(name, { nothrow: true }),
  );
  try {
    const postgres = startPostgres(context, services, certificates);
    const [postgresPort, temporal] = await Promise.all([
      postgres,
      production && isInstalled
        ? postgres.then((port) => startProductionTemporal(context, services, port))
        : startDevelopmentTemporal(context),
    ]);
    const tools = join((await obtainTemporal(context)).path, '..');
    await runOnce(services['temporal-namespace'], {
      PATH: `${tools}:${process.env.PATH}`,
      HOME: home,
      TEMPORAL_ADDRESS: temporal.address,
    });
    return { postgresPort, temporalAddress: temporal.address, ui: temporal.ui, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
