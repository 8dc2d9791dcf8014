import { z } from 'zod';

export const SEED = z.coerce.number('PEERS_SEED must be a number').default(1).parse(process.env.PEERS_SEED);
