import type { Load, ReportOf } from '@berth/contracts';
import { Bell, type Context, persist, runTogether, type Service } from '@berth/runtime';
import { Announcer } from './announcer.ts';
import { type Declaration, declarationsOf } from './declarations.ts';
import { LastGood } from './last-good.ts';
import { BEATS_PER_TTL, DEFAULT_HEARTBEAT_SECONDS, type Source, type Survey } from './source.ts';

export interface ReporterOptions {
  /** Sends the reports in order. It may reject during an outage. */
  readonly publish: (reports: readonly unknown[]) => Promise<void>;
  readonly source: Source;
  readonly heartbeatSeconds?: number | undefined;
}

/** What its last survey found, for monitoring. */
export interface ReporterVitals {
  readonly providers: number;
  readonly troubles: number;
}

type InventoryReport = ReportOf<'provider.inventory'>;

export class ComputeReporter implements Service {
  readonly #options: ReporterOptions;
  readonly #heartbeatSeconds: number;
  readonly #context: Context;
  readonly #lastGood = new LastGood<Survey & { declarations: Declaration[] }>();
  readonly #announcer = new Announcer();
  #troubles: ReadonlySet<string> = new Set();
  #providers = 0;
  #ready = false;

  constructor(options: ReporterOptions, context: Context) {
    this.#options = options;
    this.#heartbeatSeconds = options.heartbeatSeconds ?? DEFAULT_HEARTBEAT_SECONDS;
    this.#context = context;
  }

  get ready(): boolean {
    return this.#ready;
  }

  get vitals(): ReporterVitals {
    return { providers: this.#providers, troubles: this.#troubles.size };
  }

  run(): Promise<void> {
    return runTogether(this.#context, [(context) => this.#report(context)]).finally(() => {
      this.#ready = false;
    });
  }

  async #report(context: Context): Promise<void> {
    const { clock, logger, signal } = context;
    // Each attempt surveys anew, so what goes out after an outage is fresh.
    const round = (): Promise<InventoryReport[]> => persist('the cell', () => this.#round(context), context);
    let providers = await round();
    logger.info({ providers: providers.length }, 'ready');
    for (;;) {
      await new Bell(clock).wait(signal, this.#pauseSeconds(providers) * 1000);
      signal.throwIfAborted();
      providers = await round();
    }
  }

  async #round(context: Context): Promise<InventoryReport[]> {
    const {
      declarations,
      loads,
      faults,
      troubles = [],
    } = await this.#lastGood.read(async () => {
      const survey = await this.#options.source(this.#heartbeatSeconds, context);
      return { ...survey, declarations: declarationsOf(survey.drafts) };
    });
    context.signal.throwIfAborted();
    this.#logChanges(new Set([...faults, ...troubles]));
    const providers = declarations.filter((declaration) => declaration.type === 'provider.inventory');
    this.#providers = providers.length;
    const heartbeats = providers.map(({ provider }) => heartbeatOf(provider, loads?.get(provider)));
    await this.#announcer.announce(declarations, (news) => this.#publish([...news, ...heartbeats]));
    return providers;
  }

  async #publish(reports: readonly unknown[]): Promise<void> {
    try {
      if (reports.length > 0) await this.#options.publish(reports);
      this.#ready = true;
    } catch (error) {
      this.#ready = false;
      throw error;
    }
  }

  #pauseSeconds(providers: readonly InventoryReport[]): number {
    return providers.reduce(
      (shortest, { ttlSeconds = Number.POSITIVE_INFINITY }) => Math.min(shortest, ttlSeconds / BEATS_PER_TTL),
      this.#heartbeatSeconds,
    );
  }

  #logChanges(troubles: ReadonlySet<string>): void {
    const { logger } = this.#context;
    for (const trouble of troubles) if (!this.#troubles.has(trouble)) logger.warn(trouble);
    if (troubles.size === 0 && this.#troubles.size > 0) logger.info('reporting normally again');
    this.#troubles = troubles;
  }
}

function heartbeatOf(provider: string, load: Load | undefined): ReportOf<'provider.heartbeat'> {
  return { type: 'provider.heartbeat', provider, ...(load && { load }) };
}
