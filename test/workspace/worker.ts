// Stands for a worker that is killed or frozen in the middle of a tool.
import { runTool } from '../../activities/agent/workspace/index.js';

process.once('message', async ({ workspace, policy, call }) =>
  process.send(await runTool(workspace, policy, call)),
);
