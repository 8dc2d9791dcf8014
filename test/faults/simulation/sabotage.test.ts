import * as fleet from '@berth/fleet';
import * as ledger from '@berth/ledger';
import { MemoryLog } from '@berth/log';
// Loaded before the mocks are, so that it keeps the real rules and only placement-state loses them.
import '@berth/scheduler';
import { afterEach, expect, test, vi } from 'vitest';

const MOST_SEEDS = 100;

const [allFit, isSettled] = [vi.fn(fleet.allFit), vi.fn(ledger.isSettled)];
vi.doMock('@berth/fleet', () => ({ ...fleet, allFit }));
vi.doMock('@berth/ledger', () => ({ ...ledger, isSettled }));
const { simulate } = await import('./simulation.ts');

function mend(): void {
  vi.resetAllMocks();
  vi.restoreAllMocks();
}

afterEach(mend);

function withoutFencing(): void {
  vi.spyOn(MemoryLog.prototype, 'writer').mockImplementation(async function (this: MemoryLog) {
    return {
      commit: async (records) => (await this.append(records)).reduce((_, last) => last),
      close: async () => {},
    };
  });
}

test.for<[string, string, () => unknown]>([
  ['the recheck of claims', 'capacity', () => allFit.mockReturnValue(true)],
  ['the deduplication', 'once', () => isSettled.mockReturnValue(false)],
  ['the fencing', 'ledger', withoutFencing],
])('without %s, a seed breaks the rule "%s"', async ([, rule, sabotage]) => {
  sabotage();
  let seed = 1;
  while (seed <= MOST_SEEDS && (await simulate(seed)).failure?.rule !== rule) seed++;
  expect(seed).toBeLessThanOrEqual(MOST_SEEDS);
  mend();
  expect((await simulate(seed)).failure).toBeUndefined();
});
