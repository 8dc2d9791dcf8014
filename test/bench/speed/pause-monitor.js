// Loaded into a service with `--import`. It logs each time that the event loop has stood still for a while.
import { isMainThread } from 'node:worker_threads';

const [TICK_MS, MIN_PAUSE_MS] = [10, 50];

let last = performance.now();
function tick() {
  const pauseMs = performance.now() - last - TICK_MS;
  last = performance.now();
  if (pauseMs >= MIN_PAUSE_MS) console.error(JSON.stringify({ msg: 'paused', time: Date.now(), pauseMs }));
}
if (isMainThread) setInterval(tick, TICK_MS).unref();
