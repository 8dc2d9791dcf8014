// The two data structures that keep Berth's caches and timers incremental.
// They know nothing of placement.
export { Heap, type Seated } from './heap.ts';
export { Recency } from './recency.ts';
export { type Lookup, SparingMap } from './sparing-map.ts';
