import { createHash } from 'node:crypto';

const BYTES = 6;

/** The same numbers, from 0 up to 1, for the same seed. */
export function seededRandom(seed: number): () => number {
  let draws = 0;
  return () => createHash('sha256').update(`${seed}:${draws++}`).digest().readUIntBE(0, BYTES) / 256 ** BYTES;
}
