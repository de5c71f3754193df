// Writes the JSON Schema of job files, for editors.
import { writeFileSync } from 'node:fs';
import { agentFileJsonSchema } from '../schema/agent/job-file.js';
import { jobFileJsonSchema } from '../schema/batch/job-file.js';

writeFileSync(new URL('../docs/job.schema.json', import.meta.url), jobFileJsonSchema());
writeFileSync(new URL('../docs/agent.schema.json', import.meta.url), agentFileJsonSchema());
