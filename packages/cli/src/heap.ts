import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const LARGE_HEAP_BYTES = 700e6;
const LOOK_EVERY_MS = 500;

/** V8 lets a heap grow to four times what is live before it collects. For a large cell that would be gigabytes. */
export function keepLargeHeapTight(): void {
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return;
    setFlagsFromString('--heap-growing-percent=40');
    clearInterval(timer);
  }, LOOK_EVERY_MS).unref();
}
