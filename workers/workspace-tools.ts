/** What agent jobs need of this machine, for `stint doctor`. */
export { examineWorkspaceTools } from '../activities/agent/workspace/index.js';
