import type { Clock, Context } from '@berth/base';
import { pino } from 'pino';
import { onTestFinished, vi } from 'vitest';

const POLL_OPTIONS = { timeout: 20_000, interval: 2 };

/** A clock whose timers fire only when the test calls `fire`. */
class ManualClock implements Clock {
  readonly timers = new Set<{ delayMs: number; callback: () => void }>();

  now(): number {
    throw new Error('the reporter must not depend on the time of day');
  }

  after(delayMs: number, callback: () => void): () => void {
    const timer = { delayMs, callback };
    this.timers.add(timer);
    return () => this.timers.delete(timer);
  }

  during<Value>(work: Promise<Value>): Promise<Value> {
    return work;
  }

  /** Resolves with the delay of the next timer, once there is one. */
  pending(): Promise<number> {
    return vi.waitUntil(() => [...this.timers][0]?.delayMs, POLL_OPTIONS);
  }

  fire(): void {
    for (const { callback } of [...this.timers]) callback();
  }
}

export function testContext(): Context & { clock: ManualClock; logged: string[]; stop(): void } {
  const controller = new AbortController();
  const logged: string[] = [];
  const logger = pino({}, { write: (line) => logged.push(JSON.parse(line).msg) });
  const stop = (): void => controller.abort();
  onTestFinished(stop);
  return { clock: new ManualClock(), random: () => 0, logger, signal: controller.signal, logged, stop };
}
