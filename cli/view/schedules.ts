import type { ScheduleStatus } from '../../schema/jobs/schedule.js';
import { colors, plain } from '../output.js';
import { columns, indent, quoted, shortPath } from './text.js';

export function schedulesText(schedules: ScheduleStatus[]): string {
  return schedules.map(scheduleText).join('\n\n');
}

function scheduleText(schedule: ScheduleStatus): string {
  const { job, out, host, inputs, cwd, cron, timeZone, lastRun } = schedule;
  const failure = lastRun?.failure;
  const ending = failure ? colors.red('failed') : 'complete';
  const rows = [
    ['Input', plain(`${inputs.map(quoted).join(' ')} (from ${cwd} on ${host})`)],
    ['When', plain(`${cron} (${timeZone})`)],
    ['Next run', nextText(schedule)],
    ['Last run', lastRun === null ? 'none yet' : `${ending}, ${timeText(lastRun.endedAt)}`],
    ...(failure ? `${failure.message}\n${failure.remedy}`.split('\n').map((line) => ['', plain(line)]) : []),
  ];
  return `${colors.bold(`Job ${job}`)}, writing to ${shortPath(out)}\n${indent(columns(rows))}`;
}

function nextText({ state, nextRun, host }: ScheduleStatus): string {
  const time = nextRun === null ? 'never: the schedule matches no future time' : timeText(nextRun);
  switch (state) {
    case 'active':
      return time;
    case 'running':
      return `${time}; one is going now`;
    case 'waiting':
      return `${time}, but no worker is up on ${plain(host)}. Run \`stint up\` or \`stint worker\` there.`;
    case 'paused':
      return 'none: it is paused in Temporal. Unpause it there, or add it again.';
    case 'missing':
      return 'none: Temporal does not have this schedule. Add it again, or remove it.';
  }
}

/** In the reader's time zone. Swedish writes dates as ISO 8601 does. */
function timeText(time: string): string {
  return new Date(time).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'long' });
}
