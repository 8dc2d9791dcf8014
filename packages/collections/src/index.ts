// The data structures that keep Berth's caches and timers incremental, and small.
// They know nothing of placement.
export { groupBy } from './group-by.ts';
export { Heap, type Seated } from './heap.ts';
export { Recency } from './recency.ts';
export { type Lookup, SparingMap } from './sparing-map.ts';
