import { decodeMessage, type Report } from '@berth/contracts';
import type { Clock, Context } from '@berth/runtime';
import { pino } from 'pino';
import { onTestFinished, vi } from 'vitest';
import { ComputeReporter } from './compute-reporter.ts';
import type { Source } from './source.ts';

const WAIT = { timeout: 20_000, interval: 2 };

/** A clock whose timers fire only when the test says so. */
export class ManualClock implements Clock {
  readonly timers = new Set<{ delayMs: number; callback: () => void }>();

  now(): number {
    throw new Error('the reporter must not depend on the time of day');
  }

  after(delayMs: number, callback: () => void): () => void {
    const timer = { delayMs, callback };
    this.timers.add(timer);
    return () => this.timers.delete(timer);
  }

  /** Resolves with the delay of the next timer, once there is one. */
  pending(): Promise<number> {
    return vi.waitUntil(() => [...this.timers][0]?.delayMs, WAIT);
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

/** A running reporter, and the cell that hears it. */
export class Trial {
  readonly context = testContext();
  readonly reporter: ComputeReporter;
  readonly running: Promise<void>;
  reachable = true;
  #heard: Report[] = [];

  constructor(source: Source, heartbeatSeconds?: number) {
    const publish = async (reports: readonly unknown[]): Promise<void> => {
      if (!this.reachable) throw new Error('connection refused');
      this.#heard.push(...reports.map(asReceived));
    };
    this.reporter = new ComputeReporter({ publish, source, heartbeatSeconds }, this.context);
    this.running = this.reporter.run();
  }

  /** Lets the next round happen, and gives what it published. */
  async round(): Promise<Report[]> {
    this.context.clock.fire();
    await this.context.clock.pending();
    return this.#heard.splice(0);
  }
}

function asReceived(report: unknown): Report {
  const parsed = decodeMessage('reports', Buffer.from(JSON.stringify(report)));
  if (!parsed.ok) throw new Error(parsed.reason.message);
  return parsed.message;
}
