import { STATE_INPUTS } from '@berth/contracts';
import { MemoryLog, type Reader, type Slice } from '@berth/log';
import { onTestFinished, vi } from 'vitest';

/**
 * For the rest of the test, placement-state is handed one record at a time. Each commit then shows the state just
 * before and after one decision, and the scheduler runs ahead of its verdicts as it does over a network.
 */
export function commitOneAtATime(): void {
  const { reader } = MemoryLog.prototype;
  const spy = vi.spyOn(MemoryLog.prototype, 'reader').mockImplementation(function (this: MemoryLog): Reader {
    // The spy would otherwise keep every log alive.
    spy.mockClear();
    const real = reader.call(this);
    return { close: () => real.close(), poll: async (...query) => firstInputOf(await real.poll(...query)) };
  });
  onTestFinished(() => spy.mockRestore());
}

function firstInputOf(slices: readonly Slice[]): Slice[] {
  const first = slices.find(({ records }) => records.length > 0);
  return slices.map((slice) => {
    const kept = slice === first ? 1 : 0;
    const withheld = slice.records[kept];
    if (!withheld || !STATE_INPUTS.some((topic) => topic === slice.topic)) return slice;
    return { ...slice, records: slice.records.slice(0, kept), next: withheld.offset, caughtUp: false };
  });
}
