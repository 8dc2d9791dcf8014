import { randomBytes } from 'node:crypto';

/** Cells share nothing, so tests that each have their own can share the servers. */
export function uniqueCell(): string {
  return `test-${randomBytes(6).toString('hex')}`;
}
