import type { CheckpointReport, Discrepancy } from '../../schema/jobs/status.js';
import { colors, plain } from '../output.js';
import { columns, count, counted, indent } from './text.js';

export function reportText(report: CheckpointReport): string {
  const claim = `${count(report.cursor)} of ${counted(report.total, 'record')}`;
  const facts = [
    ['Cursor', `${claim}, ${report.ok ? 'confirmed on disk' : 'claimed by the ledger'}`],
    ['Last line', plain(report.lastLine ?? '(none)')],
    ...(report.tornBytes > 0
      ? [['Past cursor', `${counted(report.tornBytes, 'byte')} of an unfinished write, which is harmless`]]
      : []),
  ];
  const verdict = report.ok ? colors.green(report.verdict) : colors.red(report.verdict);
  const body = [
    ...(report.turn === undefined ? [columns(facts)] : []),
    ...report.discrepancies.map(discrepancyText),
    `Result: ${verdict}`,
  ];
  return `Checkpoint (${report.trigger}) at ${report.time}\n${indent(body.join('\n'))}`;
}

function discrepancyText({ file, record, problem, claimed, found }: Discrepancy): string {
  const place = record === null ? file : `${file}, record ${record}`;
  return `${colors.red('Discrepancy')} in ${plain(`${place}: ${problem}\n  claimed: ${claimed}\n  found:   ${found}`)}`;
}
