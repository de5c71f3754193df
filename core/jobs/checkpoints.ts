import type { CheckpointReport, Findings } from '../../schema/jobs/status.js';

export function toReport({
  id,
  createdAt,
  findings,
}: {
  id: number;
  createdAt: Date;
  findings: Findings;
}): CheckpointReport {
  const ok = findings.discrepancies.length === 0;
  const passed =
    findings.cursor < findings.total
      ? `ready to resume from record ${findings.cursor}`
      : `all ${findings.total} records are on disk`;
  const verdict =
    findings.turn === undefined ? passed : `the workspace is as it was after turn ${findings.turn}`;
  return { id, time: createdAt.toISOString(), ok, verdict: ok ? verdict : 'halted', ...findings };
}
