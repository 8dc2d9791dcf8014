// The scheduler is imported before the mocks are set up, so that it keeps the real rules and only placement-state
// loses them.
import '@berth/scheduler';
import * as state from '@berth/state';
import { MemoryLog } from '@berth/transport';
import { afterEach, expect, test, vi } from 'vitest';

const MAX_SEEDS = 100;

const [arrangementOf, needsClaim] = [vi.fn(state.arrangementOf), vi.fn(state.needsClaim)];
const [areAdmitted, victimsForAdmission] = [vi.fn(state.areAdmitted), vi.fn(state.victimsForAdmission)];
vi.doMock('@berth/state', () => ({ ...state, arrangementOf, needsClaim, areAdmitted, victimsForAdmission }));
const { simulate } = await import('./simulation.ts');

function restoreMocks(): void {
  vi.resetAllMocks();
  vi.restoreAllMocks();
}

afterEach(restoreMocks);

function withoutRecheck(): void {
  arrangementOf.mockImplementation((tasks, victims) => ({ tasks, victims }));
}

function withoutAdmission(): void {
  areAdmitted.mockReturnValue(true);
  victimsForAdmission.mockReturnValue([]);
}

function withoutFencing(): void {
  vi.spyOn(MemoryLog.prototype, 'writer').mockImplementation(async function (this: MemoryLog) {
    return {
      commit: async (records) => (await this.append(records)).reduce((_, last) => last),
      close: async () => {},
    };
  });
}

test.for<[string, string, () => unknown]>([
  ['the recheck of claims', 'capacity', withoutRecheck],
  ['the recheck of limits', 'tenant-limit', withoutAdmission],
  ['the deduplication', 'once', () => needsClaim.mockReturnValue(true)],
  ['the fencing', 'ledger', withoutFencing],
])('without %s, a seed breaks the rule "%s"', async ([, rule, plantBug]) => {
  plantBug();
  let seed = 1;
  while (seed <= MAX_SEEDS && (await simulate(seed)).failure?.rule !== rule) seed++;
  expect(seed).toBeLessThanOrEqual(MAX_SEEDS);
  restoreMocks();
  expect((await simulate(seed)).failure).toBeUndefined();
});
