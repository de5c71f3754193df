/** A workflow's history as JSON lines: its id, then Temporal's JSON of each event, with payloads readable. */
import { historyFromJSON, historyToJSON } from '@temporalio/common/lib/proto-utils';

type History = ReturnType<typeof historyFromJSON>;

/** They describe the machine or the build, and replay reads none of them. */
const LEFT_OUT = new Set(['identity', 'stackTrace', 'workerVersion', 'binaryChecksum', 'taskId']);
const PLAIN = { encoding: btoa('json/plain') };

export function historyToText(workflowId: string, history: History): string {
  const { events } = JSON.parse(historyToJSON(history), (key, value) => {
    if (LEFT_OUT.has(key)) return undefined;
    if (value?.kind === 'TASK_QUEUE_KIND_STICKY') return { ...value, name: 'sticky' };
    if (value?.metadata?.encoding !== PLAIN.encoding) return value;
    const { encoding: _, ...metadata } = value.metadata;
    const $json = JSON.parse(Buffer.from(value.data, 'base64').toString());
    return Object.keys(metadata).length > 0 ? { $json, metadata } : { $json };
  });
  return [{ workflowId }, ...replayable(events)].map((line) => `${JSON.stringify(line)}\n`).join('');
}

/** Up to the commands of the last task that ended. Past them a replay would run live, with no activities. */
function replayable(events: { eventType: string }[]) {
  const last = events.findLastIndex(({ eventType }) => eventType === 'EVENT_TYPE_WORKFLOW_TASK_COMPLETED');
  const isCommand = (event: object) =>
    /workflowTaskCompletedEventId|_EXECUTION_UPDATE_/.test(JSON.stringify(event));
  const end = events.findIndex((event, at) => at > last && !isCommand(event));
  return end === -1 ? events : events.slice(0, end);
}

export function historyFromText(text: string): { workflowId: string; history: History } {
  const [{ workflowId }, ...events] = JSON.parse(`[${text.trimEnd().split('\n')}]`, (_key, value) => {
    if (value?.$json === undefined) return value;
    const data = Buffer.from(JSON.stringify(value.$json)).toString('base64');
    return { metadata: { ...PLAIN, ...value.metadata }, data };
  });
  return { workflowId, history: historyFromJSON({ events }) };
}
