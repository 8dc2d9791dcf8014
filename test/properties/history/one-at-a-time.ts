import { STATE_INPUTS } from '@berth/state';
import { type LogReader, type LogSlice, MemoryLog } from '@berth/transport';
import { onTestFinished, vi } from 'vitest';

/**
 * For the rest of the test, placement-state receives one record at a time. Each commit then shows the state just before
 * and after one decision, and the scheduler has claims in flight as it does over a network.
 */
export function commitOneAtATime(): void {
  const { reader } = MemoryLog.prototype;
  const spy = vi.spyOn(MemoryLog.prototype, 'reader').mockImplementation(function (this: MemoryLog): LogReader {
    // The spy would otherwise keep every log alive.
    spy.mockClear();
    const real = reader.call(this);
    return { close: () => real.close(), poll: async (...query) => firstInputOf(await real.poll(...query)) };
  });
  onTestFinished(() => spy.mockRestore());
}

function firstInputOf(slices: readonly LogSlice[]): LogSlice[] {
  const first = slices.find(({ records }) => records.length > 0);
  return slices.map((slice) => {
    const kept = slice === first ? 1 : 0;
    const withheld = slice.records[kept];
    if (!withheld || !STATE_INPUTS.some((topic) => topic === slice.topic)) return slice;
    return { ...slice, records: slice.records.slice(0, kept), next: withheld.offset, caughtUp: false };
  });
}
