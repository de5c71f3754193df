// Writes the JSON Schema of job files, for editors.
import { writeFileSync } from 'node:fs';
import { jobFileJsonSchema } from '../schema/job-file.js';

writeFileSync(new URL('../docs/job.schema.json', import.meta.url), jobFileJsonSchema());
