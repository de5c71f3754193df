import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Started last, one of these would leave the other workers idle until it ended. */
const SLOWEST = [
  'package',
  'agent/long-job',
  'reliability/',
  'upgrade/ledger',
  'batch/crashes',
  'batch/controls',
  'limits/faults',
  'agent/',
  'library/',
  'inputs/properties',
  'shipments/',
  'providers/',
  'steps/',
  'batch/',
  'answers/',
];

class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      [...SLOWEST, ''].findIndex((name) => moduleId.includes(`/test/${name}`));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/environment.ts'],
    testTimeout: 240_000,
    hookTimeout: 180_000,
    // Tests of the whole product spend much of their time waiting, so there are more workers than cores.
    maxWorkers: 4,
    sequence: { sequencer: SlowestFirst },
  },
});
