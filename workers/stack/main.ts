// The supervisor's process. It runs in the home, and its one argument is the worker's entry file.
import { existsSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { homeOf } from '../../core/environment/home.js';
import { messageOf, StintError } from '../../core/errors.js';
import { type Reply, type Request, SOCKET } from './control.js';
import { lockOf } from './home.js';
import { tryLock } from './lock.js';
import { log, trimLogs } from './logs.js';
import { until } from './processes.js';
import { faultOf } from './restarter.js';
import { Supervisor, TICK_MS } from './supervisor.js';

const [, , workerEntry] = process.argv;
if (!workerEntry) throw new Error("The supervisor needs the path of the worker's entry file.");
const home = homeOf(process.env);
const supervisor = new Supervisor(home, process.env, workerEntry);
let answering = 0;

async function answer(socket: Socket, line: string): Promise<void> {
  const send = (reply: Reply): void => void socket.write(`${JSON.stringify(reply)}\n`);
  const keepAlive = setInterval(() => send({ type: 'waiting' }), 1000);
  answering++;
  try {
    const request = JSON.parse(line) as Request;
    const info =
      request.type === 'ensure'
        ? await supervisor.ensure(request.named, request.key, (step) =>
            send({ type: 'progress', line: step }),
          )
        : supervisor.find();
    if (info) send({ type: 'info', info });
  } catch (error) {
    const { kind, code, message, remedy } =
      error instanceof StintError ? error : faultOf(error, home, 'supervisor');
    send({ type: 'error', kind, code, message, remedy });
  } finally {
    clearInterval(keepAlive);
    socket.end();
    answering--;
  }
}

for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => supervisor.stop(signal));

// The lock is never released: it ends with this process, so the next supervisor cannot overlap it.
const held = tryLock(lockOf(home));
if (held === null) process.exit(0);

rmSync(SOCKET, { force: true });
createServer((socket) => {
  // A command that has gone away needs no answer.
  socket.on('error', () => {});
  createInterface(socket)
    .on('error', () => {})
    .once('line', (line) => void answer(socket, line));
}).listen(SOCKET);

setInterval(() => {
  if (!existsSync(held) || !existsSync(SOCKET)) supervisor.stop('the home was moved or deleted');
  supervisor.tick();
  try {
    trimLogs(home);
  } catch (error) {
    log(messageOf(error));
  }
}, TICK_MS);

await supervisor.stopped;
await until(() => answering === 0, 1000);
log('stopped');
process.exit(0);
