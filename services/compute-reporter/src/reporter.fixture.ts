import { decodeMessage, type Report } from '@berth/api';
import { ComputeReporter } from './compute-reporter.ts';
import type { ReportSource } from './reports/source.ts';
import { testContext } from './testing/context.fixture.ts';

/** A running reporter, with a fake cell that records what it publishes. */
export class ReporterHarness {
  readonly context = testContext();
  readonly reporter: ComputeReporter;
  readonly running: Promise<void>;
  reachable = true;
  conflicts: string[] = [];
  #received: Report[] = [];

  constructor(source: ReportSource, heartbeatSeconds?: number) {
    const publish = async (reports: readonly unknown[]): Promise<string[]> => {
      if (!this.reachable) throw new Error('connection refused');
      this.#received.push(...reports.map(asReceived));
      return this.conflicts.map((message) => ({ provider: undefined, message }));
    };
    this.reporter = new ComputeReporter({ publish, source, heartbeatSeconds }, this.context);
    this.running = this.reporter.run();
  }

  /** Runs the next round, and returns the reports that it published. */
  async round(): Promise<Report[]> {
    this.context.clock.fire();
    await this.context.clock.pending();
    return this.#received.splice(0);
  }
}

function asReceived(report: unknown): Report {
  const parsed = decodeMessage('reports', Buffer.from(JSON.stringify(report)));
  if (!parsed.ok) throw new Error(parsed.reason.message);
  return parsed.message;
}
