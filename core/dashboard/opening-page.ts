import type { AttributeName } from '../../schema/temporal/dashboard.js';

/** Where the Temporal UI keeps the columns of its list, by namespace. No address or setting can name them. */
const STORAGE_KEY = 'namespace-workflow-table-columns';

const COLUMNS: (AttributeName | 'Workflow ID' | 'Start')[] = [
  'Workflow ID',
  'StintState',
  'StintAttention',
  'StintProgress',
  'StintDollars',
  'StintFailed',
  'StintReason',
  'Start',
];

/** A page that gives the list Stint's columns and the room for them, unless the person has chosen some of them already, and then opens it. */
export function openingPage(namespace: string, list: string): string {
  const values = { key: STORAGE_KEY, namespace, list, columns: COLUMNS.map((label) => ({ label })) };
  return `<!doctype html><title>Stint</title><script>
    const { key, namespace, list, columns } = ${JSON.stringify(values).replaceAll('<', '\\u003c')};
    try {
      const stored = JSON.parse(localStorage.getItem(key)) ?? {};
      if (!stored[namespace]?.some(({ label }) => label.startsWith('Stint'))) {
        localStorage.setItem(key, JSON.stringify({ ...stored, [namespace]: columns }));
        for (const panel of ['navOpen', 'savedQueryNavOpen']) localStorage.setItem(panel, 'false');
      }
    } finally {
      location.replace(list);
    }
  </script>`;
}
