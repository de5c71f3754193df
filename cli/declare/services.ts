import type { Command } from 'commander';
import { action, type Declare } from './parts.js';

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
  command('worker', 'Run another worker in the foreground', 'worker').action(
    action(async () => (await import('../commands/worker.js')).worker),
  );
  command('doctor', 'Say what is installed and set, and what is missing', 'doctor', 'doctor --live')
    .option('--live', 'also try the features that jobs rely on, with your key, for a few cents at most')
    .option('--model <id>', 'the model that --live calls (default: claude-haiku-5-5)')
    .action(action(async () => (await import('../commands/doctor.js')).doctor));
}
