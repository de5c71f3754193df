// Stands for a worker that is killed or frozen in the middle of a tool.
import { runTool } from '../../activities/agent/workspace/index.js';

process.once('message', ({ workspace, policy, call }) => runTool(workspace, policy, call));
