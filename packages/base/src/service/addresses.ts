// The defaults and formats of a cell's addresses, shared by the settings and by the client library.
import { z } from 'zod';

export const DEFAULT_PORT = 7420;
export const DEFAULT_URL = `http://127.0.0.1:${DEFAULT_PORT}`;
export const DEFAULT_CELL = 'berth';
export const BROKER_PATTERN = /^(\[[\da-f:]+\]|[\w.-]+):\d{1,5}$/i;

export const cellName = z
  .string()
  .regex(
    /^\w[\w.-]{0,199}$/,
    'names Kafka topics, so it must be up to 200 of a-z A-Z 0-9 _ . - and not start with . or -',
  );

export const gatewayUrl = z
  .url({ protocol: /^https?$/, error: `must be a URL such as ${DEFAULT_URL}` })
  .refine((url) => !/[@?#]/.test(url), 'must have no user, query or fragment');

export const tokenText = z.string().regex(/^[!-~]+$/, 'must be ASCII without spaces');
