import { type Context, Notifier, retryForever, runUntilFirstExit, type Service } from '@berth/base';
import { type Declaration, parseDeclarations } from './reports/declarations.ts';
import type { InventoryReport, Publish } from './reports/publishers.ts';
import { SentDeclarations } from './reports/sent-declarations.ts';
import {
  DEFAULT_HEARTBEAT_SECONDS,
  type Discovery,
  HEARTBEATS_PER_TTL,
  LastKnownGood,
  type ReportSource,
} from './reports/source.ts';

export interface ReporterOptions {
  readonly publish: Publish;
  readonly source: ReportSource;
  readonly heartbeatSeconds?: number | undefined;
}

/** In every round, runs its source's discovery, and publishes the changes and a heartbeat for each provider. */
export class ComputeReporter implements Service {
  readonly #options: ReporterOptions;
  readonly #heartbeatSeconds: number;
  readonly #context: Context;
  readonly #lastGood = new LastKnownGood<Discovery & { declarations: Declaration[] }>();
  readonly #sent = new SentDeclarations();
  /** Why the cell refused the latest reports that it answered. */
  #conflicts: readonly string[] = [];
  ready = false;
  /** The problems that the latest round found. */
  problems: ReadonlySet<string> = new Set();
  /** The number of hosts and pools in the latest round. */
  providerCount = 0;

  constructor(options: ReporterOptions, context: Context) {
    this.#options = options;
    this.#heartbeatSeconds = options.heartbeatSeconds ?? DEFAULT_HEARTBEAT_SECONDS;
    this.#context = context;
  }

  run(): Promise<void> {
    return runUntilFirstExit(this.#context, [(context) => this.#report(context)]).finally(() => {
      this.ready = false;
    });
  }

  async #report(context: Context): Promise<void> {
    const { clock, logger, signal } = context;
    // Each retry runs discovery again, so the reports sent after an outage are current.
    const round = (): Promise<InventoryReport[]> => retryForever('the cell', () => this.#runRound(context), context);
    let providers = await round();
    logger.info({ providers: providers.length }, 'ready');
    for (;;) {
      await new Notifier(clock).wait(signal, this.#intervalSeconds(providers) * 1000);
      signal.throwIfAborted();
      providers = await round();
    }
  }

  async #runRound(context: Context): Promise<InventoryReport[]> {
    const discovery = await this.#lastGood.read(async () => {
      const found = await this.#options.source(this.#heartbeatSeconds, context);
      return { ...found, declarations: parseDeclarations(found.rawReports) };
    });
    const { declarations, loads, errors, problems = [] } = discovery;
    context.signal.throwIfAborted();
    const providers = declarations.filter((declaration) => declaration.type === 'provider.inventory');
    this.providerCount = providers.length;
    const heartbeats = providers.map(({ provider, machineId }) => {
      const load = loads?.get(provider);
      return { type: 'provider.heartbeat', provider, machineId, ...(load && { load }) };
    });
    if (this.#conflicts.length > 0) this.#sent.resendAll();
    await this.#sent
      .sendChanges(declarations, (changes) => this.#publish([...changes, ...heartbeats], providers))
      .finally(() => this.#logProblems(new Set([...errors, ...problems, ...this.#conflicts])));
    return providers;
  }

  async #publish(reports: readonly unknown[], providers: readonly InventoryReport[]): Promise<void> {
    try {
      if (reports.length > 0)
        this.#conflicts = (await this.#options.publish(reports, providers)).map(({ message }) => message);
      this.ready = true;
    } catch (error) {
      this.ready = false;
      throw error;
    }
  }

  #intervalSeconds(providers: readonly InventoryReport[]): number {
    return providers.reduce(
      (shortest, { ttlSeconds = Number.POSITIVE_INFINITY }) => Math.min(shortest, ttlSeconds / HEARTBEATS_PER_TTL),
      this.#heartbeatSeconds,
    );
  }

  #logProblems(problems: ReadonlySet<string>): void {
    const { logger } = this.#context;
    for (const problem of problems) if (!this.problems.has(problem)) logger.warn(problem);
    if (problems.size === 0 && this.problems.size > 0) logger.info('reporting normally again');
    this.problems = problems;
  }
}
