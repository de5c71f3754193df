/**
 * Taps node:fs/promises and pg, so that the product needs no hooks for faults. Only code that runs inside a
 * `Life` is affected. A transaction counts as one operation, which takes place at its commit.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { basename } from 'node:path';
import timers from 'node:timers/promises';
import pg from 'pg';
import type { Disk } from './disk.js';

export interface Operation {
  /** The same in every run: it has no id, time or random name. */
  name: string;
  medium: 'database' | 'file';
  /** For a file. */
  path?: string;
  changes: boolean;
  needsRoom: boolean;
  perform(): Promise<unknown>;
  /** For an operation that writes bytes: writes half, and says so as the system would. */
  performHalf?(): Promise<unknown>;
}

export interface Watcher {
  disk: Disk;
  /** What a step's operations are named after. Default: its activity. */
  label?(activity: string): string;
  /** Takes the place of a step's sleep, which `sleep` performs, cut to `most` milliseconds. */
  sleep?(step: string, sleep: (most?: number) => Promise<unknown>): Promise<unknown>;
  /** Takes the place of the publisher's wait before each page, which `rest` performs. */
  nap?(rest: () => Promise<void>): Promise<unknown>;
  /** Called before an operation, or the transaction that ends in one, begins. */
  turn?(): Promise<void>;
  /** Performs an operation, or does otherwise. */
  handle?(operation: Operation, life: Life): Promise<unknown>;
}

const lives = new AsyncLocalStorage<{ life: Life; step: string }>();

/** One worker process, which can be killed or frozen. A dead one unwinds, and can do nothing as it does. */
export class Life {
  readonly watcher: Watcher;
  readonly #death = new AbortController();
  #frozen: Promise<void> | null = null;
  #thaw = () => {};

  constructor(watcher: Watcher) {
    this.watcher = watcher;
  }

  get death(): AbortSignal {
    return this.#death.signal;
  }

  get isFrozen(): boolean {
    return this.#frozen !== null;
  }

  run<T>(step: string, work: () => T): T {
    return lives.run({ life: this, step }, work);
  }

  kill(): void {
    this.#death.abort(new Error('The worker is dead.'));
    this.thaw();
  }

  freeze(): void {
    this.#frozen ??= new Promise((resolve) => {
      this.#thaw = resolve;
    });
  }

  thaw(): void {
    this.#frozen = null;
    this.#thaw();
  }

  /** Waits while it is frozen, and throws if it is dead. */
  async awake(): Promise<void> {
    await this.#frozen;
    this.death.throwIfAborted();
  }

  async turn(): Promise<void> {
    await this.awake();
    await this.watcher.turn?.();
    this.death.throwIfAborted();
  }

  async handle(operation: Operation): Promise<unknown> {
    const named = { ...operation, name: `${lives.getStore()?.step}: ${operation.name}` };
    return this.watcher.handle ? this.watcher.handle(named, this) : operation.perform();
  }
}

/** Runs the test's own code from inside a life. */
export const untapped = <T>(work: () => T): T => lives.exit(work);

export function systemError(code: string, message: string): Error {
  return Object.assign(new Error(`${code}: ${message}`), { code, syscall: 'write' });
}

export function databaseError(code: string, message: string): Error {
  return Object.assign(new pg.DatabaseError(message, 0, 'error'), { code });
}

export const withoutIds = (path: string): string => path.replace(/[\da-f]{12,}|\d+/g, 'N');

type Method = (...args: unknown[]) => Promise<unknown>;

function tap(
  owner: object,
  name: string,
  tapped: (life: Life, original: Method, args: unknown[]) => unknown,
): void {
  const methods = owner as Record<string, Method>;
  const original = methods[name];
  methods[name] = function (this: unknown, ...args) {
    const life = lives.getStore()?.life;
    // The pool's own calls of `connect` take a callback.
    if (life === undefined || typeof args.at(-1) === 'function') return original.apply(this, args);
    return tapped(life, (...given) => untapped(() => original.apply(this, given)), args) as Promise<unknown>;
  };
}

const READS = ['read', 'readFile', 'readdir', 'readlink', 'stat', 'access'];
const FREES = ['rm', 'rmdir', 'unlink'];
const TAKES = ['mkdir', 'rename', 'copyFile', 'cp', 'symlink', 'chmod', 'writeFile', 'appendFile'];

const mayCreate = (flags: unknown): boolean =>
  typeof flags === 'number' ? (flags & fs.constants.O_CREAT) !== 0 : !/^r\+?$/.test(String(flags));

/** `at` is where the bytes are among the arguments of `writeFile`. */
async function onFile(life: Life, call: string, path: unknown, original: Method, args: unknown[], at = 1) {
  const changes = call === 'open' ? mayCreate(args[1] ?? 'r') : !READS.includes(call);
  const halves: Record<string, Operation['performHalf']> = {
    write: () => original(args[0], args[1], Math.ceil(Number(args[2]) / 2), args[3]),
    async writeFile() {
      const bytes = Buffer.from(args[at] as string);
      await original(...args.with(at, bytes.subarray(0, bytes.length >> 1)));
      throw systemError('EIO', 'i/o error');
    },
  };
  await life.turn();
  return life.handle({
    name: `${call} ${withoutIds(basename(String(path)))}`,
    medium: 'file',
    path: String(path),
    changes,
    needsRoom: changes && !FREES.includes(call),
    perform: () => original(...args),
    performHalf: halves[call],
  });
}

for (const call of [...READS, ...FREES, ...TAKES].filter((name) => name in fs))
  tap(fs, call, (life, original, args) =>
    onFile(life, call, args[call === 'rename' ? 1 : 0], original, args),
  );

tap(fs, 'open', async (life, original, args) => {
  const { disk } = life.watcher;
  const path = String(args[0]);
  let file: fs.FileHandle | undefined;
  const open = async () => {
    file = (await original(...args)) as fs.FileHandle;
    disk.opened(path);
  };
  try {
    await onFile(life, 'open', path, open, args);
  } catch (error) {
    await file?.close();
    throw error;
  }
  const opened = file as fs.FileHandle;
  for (const call of ['read', 'write', 'writeFile', 'truncate'])
    tap(opened, call, (life, original, args) => onFile(life, call, path, original, args, 0));
  // The simulated disk takes the place of the real one here, which is also much quicker.
  for (const call of ['sync', 'datasync'])
    tap(opened, call, (life) => onFile(life, 'sync', path, async () => disk.sync(opened.fd, path), []));
  return opened;
});
tap(timers, 'setTimeout', (life, original, [milliseconds, ...rest]) => {
  const sleep = (most = Number.POSITIVE_INFINITY) => original(Math.min(Number(milliseconds), most), ...rest);
  const { step = '' } = lives.getStore() ?? {};
  return untapped(() => life.watcher.sleep?.(step, sleep) ?? sleep());
});
syncBuiltinESMExports();

function textOf([statement]: unknown[]): string {
  return typeof statement === 'string' ? statement : String((statement as { text?: string }).text);
}

function onDatabase(statements: string[], perform: Operation['perform']): Operation {
  const text = statements.join(';').replace(/\s+/g, ' ');
  const verbs = text.match(/(insert into|update|delete from) "?stint"?\."?\w+/g) ?? [];
  const [table = ''] = verbs.length > 0 ? verbs : (text.match(/from "?stint"?\."?\w+/) ?? []);
  const hash = createHash('sha256').update(text).digest('hex').slice(0, 4);
  return {
    name: `${table.replace(/"|stint"?\./g, '')} (${hash})`,
    medium: 'database',
    changes: verbs.length > 0,
    needsRoom: verbs.some((verb) => verb.startsWith('insert')),
    perform,
  };
}

tap(pg.Pool.prototype, 'query', async (life, original, args) => {
  await life.turn();
  return life.handle(onDatabase([textOf(args)], () => original(...args)));
});

tap(pg.Pool.prototype, 'connect', async (life, original) => {
  await life.turn();
  const client = (await original()) as pg.PoolClient;
  const send: Method = (...args) => (client.query as Method).apply(client, args);
  const statements: string[] = [];
  const query: Method = async (...args) => {
    const text = textOf(args);
    if (text === 'rollback') return send(text);
    if (life.isFrozen) {
      // What Postgres does to an idle transaction after ten seconds.
      await send('rollback');
      await life.awake();
      throw databaseError('25P03', 'terminating connection due to idle-in-transaction timeout');
    }
    life.death.throwIfAborted();
    statements.push(text);
    return text === 'commit' ? life.handle(onDatabase(statements, () => send(text))) : send(...args);
  };
  return new Proxy(client, { get: (target, name) => (name === 'query' ? query : Reflect.get(target, name)) });
});
