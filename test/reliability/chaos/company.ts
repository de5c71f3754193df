import { MODELS } from '../../providers/support.js';
import { PROVIDERS } from '../../support/providers.js';
import * as workloads from '../workloads.js';

/** Above 8,192 tokens a reply is streamed. */
const STREAMED = { maxTokens: 9000, timeout: 60 };

/** The jobs that run beside the main one, by the names of their folders. They grow with the run. */
export function companyFor(records: number, faults: number): Record<string, workloads.Workload> {
  const share = (count: number, parts: number) => Math.ceil(count / parts);
  const streamed = PROVIDERS.map((provider) => [
    provider,
    workloads.batch(`Streamed-${provider}`, share(records, 50), {
      provider,
      model: MODELS[provider].model,
      ...STREAMED,
    }),
  ]);
  return {
    packed: workloads.batch('Packed', share(records, 10), { pack: 8 }),
    shipped: workloads.batch('Shipped', share(records, 10), { mode: 'batch' }),
    steps: workloads.steps('Stepped', share(records, 50)),
    attachments: workloads.attachments('chaos', share(records, 100)),
    agent: workloads.agent(share(faults, 5)),
    fleet: workloads.fleet(share(faults, 15)),
    ...Object.fromEntries(streamed),
  };
}
