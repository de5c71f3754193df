// Reading input needs no services, so this module loads none of their code.
export { type FileReport, type InputReport, type ReadProgress, readInputs } from '../inputs/index.js';
export { parseExact } from '../inputs/text/json.js';
