import type { LiveReport } from '../../client/doctor/live-check.js';
import { parseOptions } from '../../client/jobs/options.js';
import { StintError, usageError } from '../../core/errors.js';
import { counted } from '../../core/text/counts.js';
import { dollarText } from '../../core/text/money.js';
import { requireAccess } from '../../providers/access.js';
import { USER_VARIABLE } from '../../providers/cloud.js';
import { providerOf } from '../../providers/index.js';
import type { Finding } from '../../schema/finding.js';
import type { Options } from '../../schema/jobs/options.js';
import { diagnoseWorkspaceTools } from '../../workers/diagnose-tools.js';
import { diagnoseStack } from '../../workers/stack/index.js';
import { EXIT } from '../exit.js';
import { colors, type Flags, plain, result } from '../output.js';
import { columns } from '../view/text.js';

export async function doctor(
  flags: Flags & { live?: boolean; model?: string; provider?: string },
): Promise<number> {
  if (flags.model !== undefined && !flags.live)
    throw usageError('bad-usage', '--model names the model that --live calls.', 'Add --live.');
  const options = parseOptions({ provider: flags.provider, model: flags.model });
  const live = flags.live
    ? await (await import('../../client/doctor/live-check.js')).checkLive(process.env, options)
    : null;
  const findings = [
    ...(await diagnoseStack(process.env)),
    ...(await diagnoseWorkspaceTools(process.env)),
    checkAccess(options),
    ...(live?.findings ?? []),
  ];
  const ok = findings.every((finding) => finding.state !== 'missing');
  const paint = { ok: colors.green, warning: colors.yellow, missing: colors.red };
  const rows = findings.flatMap(({ name, state, found, remedy }) => [
    [paint[state](state), name, plain(found)],
    ...(remedy === undefined ? [] : [['', '', colors.dim(plain(remedy))]]),
  ]);
  const cost = live && { calls: live.calls, dollars: live.dollars };
  result(
    flags,
    { ok, findings, ...cost },
    [columns(rows), live && costText(live)].filter(Boolean).join('\n'),
  );
  return ok ? EXIT.ok : EXIT.service;
}

function costText({ calls, dollars }: LiveReport): string {
  const cost = dollars === null ? 'at an unknown price' : `and cost ${dollarText(dollars)}`;
  return `The live check made ${counted(calls, 'call')} ${cost}.`;
}

function checkAccess(options: Options): Finding {
  const name = 'Model';
  try {
    const { endpoint, credentials, proxy } = requireAccess(process.env, options.provider);
    const { isHosted, credentialsName, urlVariable } = providerOf(options);
    const names = [
      ...Object.keys(credentials ?? {}).filter((each) => !USER_VARIABLE.test(each)),
      ...Object.keys(proxy).filter((each) => proxy[each]),
    ];
    if (credentials !== null || !isHosted(endpoint))
      return { name, state: 'ok', found: `${endpoint}, with ${names.join(', ') || 'no key'}` };
    const remedy = `Set ${credentialsName}, or ${urlVariable} for a local server, or use --model extractive.`;
    return { name, state: 'warning', found: 'no API key', remedy };
  } catch (error) {
    if (!(error instanceof StintError)) throw error;
    return { name, state: 'missing', found: error.message, remedy: error.remedy };
  }
}
