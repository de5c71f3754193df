import { type Command, InvalidArgumentError } from 'commander';
import type { ListenAddress } from '../../workers/monitor/server.js';
import { PROVIDER, positiveNumber, wholeNumber, wholeNumberOrZero } from './flags.js';
import { action, type Declare } from './parts.js';
import { addSchedules } from './schedules.js';

function listenAddress(text: string): ListenAddress {
  const [, bracketed, plain, port] = /^(?:(?:\[(.+)\]|([^:/]+)):)?(\d+)$/.exec(text) ?? [];
  if (!(Number(port) <= 65_535))
    throw new InvalidArgumentError('Give a port, or host:port such as 0.0.0.0:9464.');
  return { host: bracketed ?? plain ?? '127.0.0.1', port: Number(port) };
}

/** Node takes an empty address, as an unset shell variable gives, to mean every one. */
function address(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('Give an address, such as 127.0.0.1.');
  return text;
}

export function addServices(program: Command, command: Declare): void {
  program.commandsGroup('Services:');
  const stack = () => import('../commands/stack.js');

  command(
    'up',
    'Start Postgres, Temporal and a worker; other commands do so when they need to',
    'up',
    'up --json',
  ).action(action(async () => (await stack()).up));
  command('down', 'Stop them; running jobs go on at the next start', 'down').action(
    action(async () => (await stack()).down),
  );
  command('dashboard', 'Open the Temporal UI as its owner, who may resume, repair and approve', 'dashboard')
    .option('--port <n>', 'the port; 0 takes any that is free', wholeNumberOrZero, 0)
    .option('--listen <address>', 'the address; 0.0.0.0 opens it to other machines', address, '127.0.0.1')
    .action(action(async () => (await import('../commands/dashboard.js')).dashboard));
  command('worker', 'Run another worker in the foreground', 'worker', 'worker --metrics 9464')
    .option(
      '--max-calls <n>',
      'the most calls that it has in flight, across all jobs (default: no cap)',
      wholeNumber,
    )
    .option(
      '--metrics <[host:]port>',
      'serve /metrics, /healthz and /readyz there (default host: 127.0.0.1)',
      listenAddress,
    )
    .action(action(async () => (await import('../commands/worker.js')).worker));
  command('serve', 'Serve the HTTP API', 'serve', 'serve --port 9000 --root ~/exports --agents ./agents')
    .option('--port <n>', 'the port; 0 takes any that is free', wholeNumberOrZero, 8484)
    .option('--listen <address>', 'the address; 0.0.0.0 opens it to other machines', address, '127.0.0.1')
    .option('--out <dir>', "where each job's output folder is made", 'stint-out')
    .option('--root <dir>', 'a folder whose files callers may name as input')
    .option('--agents <dir>', 'the agents that callers may start: <name>/job.yaml and <name>/workspace/')
    .option('--max-upload <mb>', 'the largest upload', positiveNumber, 1024)
    .action(action(async () => (await import('../commands/serve.js')).serve));
  addSchedules(command);
  command('doctor', 'Say what is installed and set, and what is missing', 'doctor', 'doctor --live')
    .option('--live', 'also try the features that jobs rely on, with your key, for a few cents at most')
    .option(...PROVIDER)
    .option('--model <id>', 'the model that --live calls (default: claude-haiku-5-5)')
    .action(action(async () => (await import('../commands/doctor.js')).doctor));
}
