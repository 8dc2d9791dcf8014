import { hash } from 'node:crypto';

const DIGITS = 12;

/** The same numbers, from 0 up to 1, for the same seed. */
export function seededRandom(seed: number): () => number {
  let draws = 0;
  return () => Number.parseInt(hash('sha256', `${seed}:${draws++}`).slice(0, DIGITS), 16) / 16 ** DIGITS;
}
