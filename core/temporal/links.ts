/** Pages of the Temporal UI whose address is `ui`. */

/** Closed runs keep the attributes that they last had, so only open ones count. */
const NEEDS_ATTENTION = 'ExecutionStatus="Running" AND StintAttention=true';

/** The link has no run id, so it opens the latest run. */
export function jobLink(ui: string, namespace: string, workflowId: string): string {
  return `${ui}/namespaces/${namespace}/workflows/${workflowId}`;
}

export function attentionLink(ui: string, namespace: string): string {
  return `${ui}/namespaces/${namespace}/workflows?query=${encodeURIComponent(NEEDS_ATTENTION)}`;
}
