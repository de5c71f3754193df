// The command line may not import activities; this check needs no worker and no stack.
export { checkLive, type LiveReport } from '../client/doctor/live-check.js';
