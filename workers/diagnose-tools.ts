/** What agent jobs need of this machine, for `stint doctor`. */
export { diagnoseWorkspaceTools } from '../activities/agent/workspace/index.js';
