// Reading input needs no services, so this module loads none of their code.
export { type InputReport, readInputs } from '../inputs/index.js';
