import { connectToStack } from '../../workers/stack/connect.js';
import { stopStack } from '../../workers/stack/index.js';
import { EXIT } from '../exit.js';
import { type Flags, note, result } from '../output.js';
import { columns, indent } from '../view/text.js';

export async function up(flags: Flags): Promise<number> {
  const stack = await connectToStack({ ...process.env, STINT_AUTOSTART: 'on' }, 'replace', note);
  const { pids } = stack;
  const owner = (pid: number | null): string => (pid === null ? 'external' : `pid ${pid}`);
  const rows = [
    ['Postgres', stack.databaseUrl.replace(/(?<=\/\/[^:/@]*):[^@]*(?=@)|\?.*/g, ''), owner(pids.postgres)],
    ['Temporal', stack.temporalAddress, owner(pids.temporal)],
    ...(stack.ui === null ? [] : [['Temporal UI', stack.ui]]),
    ['Worker', '', pids.workers.map(owner).join(', ')],
    ['Supervisor', '', owner(pids.supervisor)],
  ];
  result(flags, stack, `Stint is up\n${indent(columns(rows))}`);
  return EXIT.ok;
}

export async function down(flags: Flags): Promise<number> {
  const stopped = await stopStack(process.env);
  result(
    flags,
    { stopped },
    stopped ? 'Stint is down. Jobs that were running go on when it next starts.' : 'Stint was not running.',
  );
  return EXIT.ok;
}
