import type { Reason } from '../../schema/jobs/status.js';

const IN_REAL_TIME = 'To go on at full price: `stint resume --mode realtime <job>`.';

export function noBatchRoutes(endpoint: string): Reason {
  return {
    code: 'no-message-batches',
    message: `${endpoint} has no API for batches, which --mode batch needs.`,
    remedy: IN_REAL_TIME,
  };
}

export function shipmentRefused(said: string): Reason {
  return {
    code: 'shipment-refused',
    message: `The provider refused a shipment (${said}).`,
    remedy: IN_REAL_TIME,
  };
}

export function queueFull(said: string): Reason {
  return {
    code: 'batch-queue-full',
    message: `The account's queue of batches has no room even for a small shipment (${said}). Nothing was billed for it.`,
    remedy: `Resume the job once the account's other batches have ended. ${IN_REAL_TIME}`,
  };
}

export function shipmentMissing(providerId: string): Reason {
  return {
    code: 'shipment-missing',
    message: `The provider does not have shipment ${providerId}: it was deleted, is over 29 days old, or belongs to another workspace than this key.`,
    remedy:
      'Resume the job with a key of the workspace that sent it. If it is still missing then, its worst case counts as spent and its records are sent again.',
  };
}

export function manyStragglers(stragglers: number, records: number, example: string | undefined): Reason {
  return {
    code: 'stragglers',
    message: `${stragglers} of a shipment's ${records} records came back without a good answer${example === undefined ? '' : ` (such as: ${example})`}.`,
    remedy: 'Change the brief and run the job again, or resume it to finish them in real time at full price.',
  };
}

export function providerUnavailable(said: string): Reason {
  return {
    code: 'outage',
    message: `The provider's API for batches is busy or not answering: ${said}`,
    remedy: 'The job goes on by itself when it does.',
  };
}
