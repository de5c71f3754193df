/** Pages of the Temporal UI whose address is `ui`. */

/** Closed runs keep the attributes that they last had, so only open ones count. */
const NEEDS_ATTENTION = 'ExecutionStatus="Running" AND StintAttention=true';

/** A run that was continued, reset, terminated or cancelled has a successor. */
const LATEST_RUNS =
  'StintState IS NOT NULL AND ExecutionStatus!="Terminated" AND ExecutionStatus!="Canceled"';

/** The link has no run id, so it opens the latest run. */
export function jobLink(ui: string, namespace: string, workflowId: string): string {
  return `${ui}/namespaces/${namespace}/workflows/${workflowId}`;
}

export function attentionLink(ui: string, namespace: string): string {
  return listLink(ui, namespace, NEEDS_ATTENTION);
}

export function jobsLink(ui: string, namespace: string): string {
  return listLink(ui, namespace, LATEST_RUNS);
}

function listLink(ui: string, namespace: string, query: string): string {
  return `${ui}/namespaces/${namespace}/workflows?query=${encodeURIComponent(query)}`;
}
