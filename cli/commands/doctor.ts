import { StintError, usageError } from '../../core/errors.js';
import { accessFrom } from '../../providers/access.js';
import { ANTHROPIC_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Finding } from '../../schema/finding.js';
import { examineStack } from '../../workers/stack/index.js';
import { examineWorkspaceTools } from '../../workers/workspace-tools.js';
import { EXIT } from '../exit.js';
import { colors, type Flags, plain, result } from '../output.js';
import { columns } from '../view/text.js';

export async function doctor(flags: Flags & { live?: boolean; model?: string }): Promise<number> {
  if (flags.model !== undefined && !flags.live)
    throw usageError('bad-usage', '--model names the model that --live calls.', 'Add --live.');
  const live = flags.live ? await (await import('./doctor-live.js')).examineLive(flags.model) : null;
  const findings = [
    ...(await examineStack(process.env)),
    ...(await examineWorkspaceTools(process.env)),
    examineAccess(),
    ...(live?.findings ?? []),
  ];
  const ok = findings.every((finding) => finding.state !== 'missing');
  const paint = { ok: colors.green, warning: colors.yellow, missing: colors.red };
  const rows = findings.flatMap(({ name, state, found, remedy }) => [
    [paint[state](state), name, plain(found)],
    ...(remedy === undefined ? [] : [['', '', colors.dim(plain(remedy))]]),
  ]);
  const cost = live && { calls: live.calls, dollars: live.dollars };
  result(flags, { ok, findings, ...cost }, [columns(rows), live?.summary].filter(Boolean).join('\n'));
  return ok ? EXIT.ok : EXIT.service;
}

function examineAccess(): Finding {
  const name = 'Model';
  try {
    const { endpoint, key } = accessFrom(process.env);
    if (key !== null) return { name, state: 'ok', found: `${endpoint}, with the key in ANTHROPIC_API_KEY` };
    if (endpoint !== ANTHROPIC_ENDPOINT) return { name, state: 'ok', found: `${endpoint}, with no key` };
    const remedy =
      'Set ANTHROPIC_API_KEY, or ANTHROPIC_BASE_URL for a local server, or use --model extractive.';
    return { name, state: 'warning', found: 'no API key', remedy };
  } catch (error) {
    if (!(error instanceof StintError)) throw error;
    return { name, state: 'missing', found: error.message, remedy: error.remedy };
  }
}
