import { briefOf, noKeyError } from '../../client/batch/brief.js';
import { parseOptions } from '../../client/jobs/options.js';
import { usageError } from '../../core/errors.js';
import { dollarText } from '../../core/text/money.js';
import { accessFrom } from '../../providers/access.js';
import { ANTHROPIC_ENDPOINT, BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import { checkLive, type LiveReport } from '../../workers/live.js';
import { counted } from '../view/text.js';

/** Calls the caller's own endpoint with the caller's own key. `summary` says what that cost. */
export async function examineLive(model: string | undefined): Promise<LiveReport & { summary: string }> {
  const { endpoint, key } = accessFrom(process.env);
  const brief = briefOf({ ...parseOptions({ model }), endpoint });
  if (brief.endpoint === BUILTIN_ENDPOINT) {
    throw usageError(
      'bad-usage',
      'The extractive model is built in, so there is no endpoint to check.',
      'Name another model with --model.',
    );
  }
  if (key === null && endpoint === ANTHROPIC_ENDPOINT) throw noKeyError(brief);

  const report = await checkLive(brief, key);
  const cost = report.dollars === null ? 'at an unknown price' : `and cost ${dollarText(report.dollars)}`;
  return { ...report, summary: `The live check made ${counted(report.calls, 'call')} ${cost}.` };
}
