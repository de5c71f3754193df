import { requireHeaderValue } from '../core/environment/variables.js';
import { usageError } from '../core/errors.js';
import type { EnvVariables } from '../schema/calls/endpoint.js';

/** The headers in a variable such as ANTHROPIC_CUSTOM_HEADERS, which has one on each line. */
export function customHeaders(variable: string, lines = ''): EnvVariables {
  const entries = lines
    .split('\n')
    .filter((line) => line.trim() !== '')
    .map((line, at) => {
      const [, name, value = ''] = /^([\w!#$%&'*+.^`|~-]+)\s*:(.*)$/.exec(line.trim()) ?? [];
      requireHeaderValue(variable, value.trim());
      if (name !== undefined) return [name.toLowerCase(), value.trim()];
      throw usageError(
        'bad-setting',
        `Line ${at + 1} of ${variable} is not a header.`,
        'Write each on a line of its own, as "Name: value".',
      );
    });
  return Object.fromEntries(entries);
}

/** The values to keep out of messages: each as it is sent, and without a scheme such as `Bearer`. */
export function secretsIn(headers: EnvVariables): string[] {
  return Object.values(headers).flatMap((value) => [value, value.replace(/^\w+ /, '')]);
}
