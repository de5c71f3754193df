/** A real Postgres, on which trials run several at a time, each with its own folder and simulator's log. */
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { Session } from '../../../client/session.js';
import { endChildren, ownChildren } from '../../../workers/stack/children.js';
import { prepareHome } from '../../../workers/stack/home.js';
import { preparePostgres } from '../../../workers/stack/postgres.js';
import { type Simulator, startSimulator } from '../../simulator/index.js';
import type { Sql } from '../checker/evidence.js';
import './statements.js';

export interface Place {
  session: Session;
  sql: Sql;
  model: Simulator;
  /** An empty folder. */
  root: string;
  /** For the records' text, so that no trial is answered from the ledger of another. */
  topic: string;
}

export interface Rig {
  /** Runs each trial, and returns those that threw. It starts no more once `mostFailures` have. */
  runAll<Trial>(
    trials: Trial[],
    run: (place: Place, trial: Trial) => Promise<void>,
    mostFailures?: number,
  ): Promise<{ trial: Trial; error: unknown }[]>;
  stop(): Promise<void>;
}

/** Enough that a core is busy while a trial waits for Postgres or a process. */
const LANES = 4;
/** The provider lists every Message Batch that it has had, and the ledger grows, so both are then replaced. */
const TRIALS_A_ROUND = 60;
/** Postgres itself never crashes here. */
const SETTINGS = ['fsync = off', 'synchronous_commit = off', 'full_page_writes = off'];
const EMPTY_LEDGER = `do $$ begin execute 'truncate ' || (
  select string_agg('stint.' || tablename, ', ') from pg_tables
  where schemaname = 'stint' and tablename not in ('identity', 'migrations')); end $$`;
const LONGEST_TRIAL = 120_000;

function unlessHung(trial: Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error('The trial hangs.')), LONGEST_TRIAL);
    trial.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export async function startRig(): Promise<Rig> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'stint-trials-')));
  prepareHome(home);
  const context = { home, env: process.env, signal: new AbortController().signal, progress() {} };
  const { url, runOnce } = await preparePostgres(context);
  await new Promise((up, fail) => runOnce(up).catch(fail));
  const pool = new pg.Pool({ connectionString: url }).on('error', () => {});
  const sql: Sql = async (text, values) => (await pool.query(text, values)).rows;
  for (const setting of SETTINGS) await sql(`alter system set ${setting}`);
  await sql('select pg_reload_conf()');
  const settings = { databaseUrl: url, temporal: { address: '' }, namespace: '', host: hostname() };

  async function withSimulator(use: (next: () => Place) => Promise<void>): Promise<void> {
    const model = await startSimulator();
    const session = await Session.open(settings, { ANTHROPIC_BASE_URL: model.url });
    await use(() => {
      const topic = randomUUID().replaceAll('-', '');
      mkdirSync(join(home, topic));
      model.reset();
      return { session, sql, model, root: join(home, topic), topic };
    });
    await Promise.all([session.close(), model.close()]);
  }

  return {
    async runAll(trials, run, mostFailures = Number.POSITIVE_INFINITY) {
      const left = [...trials];
      const failures: { trial: (typeof trials)[number]; error: unknown }[] = [];
      const goesOn = () => left.length > 0 && failures.length < mostFailures;
      async function lane(next: () => Place): Promise<void> {
        for (let count = 0; count < TRIALS_A_ROUND && goesOn(); count++) {
          const [[trial], place] = [left.splice(0, 1), next()];
          await unlessHung(run(place, trial)).catch((error) => failures.push({ trial, error }));
          rmSync(place.root, { recursive: true, force: true, maxRetries: 3 });
        }
      }
      while (goesOn()) {
        await Promise.all(left.slice(0, LANES).map(() => withSimulator(lane)));
        await sql(EMPTY_LEDGER);
      }
      return failures;
    },
    async stop() {
      await pool.end();
      await endChildren(ownChildren());
      rmSync(home, { recursive: true, force: true });
    },
  };
}

/** For a command. Postgres is stopped on Ctrl-C too. */
export async function withRig(use: (rig: Rig) => Promise<void>): Promise<void> {
  const rig = await startRig();
  for (const name of ['SIGINT', 'SIGTERM'])
    process.once(name, () => endChildren(ownChildren()).then(() => process.exit(130)));
  await use(rig).finally(() => rig.stop());
  // A worker that was killed in this process can leave a timer behind.
  process.stdout.write('', () => process.exit());
}
