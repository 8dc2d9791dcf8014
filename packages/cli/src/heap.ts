import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const LARGE_HEAP_BYTES = 700e6;
const LOOK_EVERY_MS = 500;

/** Suits V8's garbage collector to a process that holds a large cell and works in batches. */
export function tuneHeap(): void {
  // When a batch outlasts one minor collection, V8 takes all later records for long-lived. They then pin the buffers
  // that they came in, and every 64 MB of those costs a collection of the whole heap.
  setFlagsFromString('--no-allocation-site-pretenuring');
  keepLargeHeapTight();
}

/** V8 lets a heap grow to four times what is live before it collects. For a large cell that would be gigabytes. */
function keepLargeHeapTight(): void {
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return;
    setFlagsFromString('--heap-growing-percent=40');
    clearInterval(timer);
  }, LOOK_EVERY_MS).unref();
}
