/** For `stint agent --estimate`. */
export { type Preview, previewAgent } from '../activities/agent/preview.js';
