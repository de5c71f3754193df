import type { Client } from '@temporalio/client';
import proto from '@temporalio/proto';

/** Everything that Temporal has of a job: each run's history, and the details that the last one shows. */
export async function everythingOf(client: Client, workflowId: string) {
  const texts: string[] = [await detailsOf(client, workflowId)];
  const runs = new Set<string | undefined>([undefined]);
  for await (const { runId } of client.workflow.list({ query: `WorkflowId="${workflowId}"` }))
    runs.add(runId);
  for (const runId of runs) {
    const history = await client.workflow.getHandle(workflowId, runId).fetchHistory();
    texts.push(Buffer.from(proto.temporal.api.history.v1.History.encode(history).finish()).toString());
  }
  return texts.join('\n');
}

export async function detailsOf(client: Client, workflowId: string) {
  const handle = client.workflow.getHandle(workflowId);
  return (await handle.query<{ currentDetails: string }>('__temporal_workflow_metadata')).currentDetails;
}
