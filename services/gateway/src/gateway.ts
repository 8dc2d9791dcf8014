import { randomUUID } from 'node:crypto';
import type { Result } from '@berth/api';
import { type Context, FatalError, Notifier, retryForever, runUntilFirstExit, type Service } from '@berth/base';
import { DEFAULT_CELL } from '@berth/base/addresses';
import { Authenticator, type PortSecurity } from '@berth/base/service';
import { optionFor, type SettingName } from '@berth/base/settings';
import { type LogClient, withLogClient } from '@berth/client';
import type { Plugins } from '@berth/engine';
import { CellHealth, type Log, type View } from '@berth/transport';
import type { FastifyInstance } from 'fastify';
import { Registry } from 'prom-client';
import { cipherSource } from './access/cursor-cipher.ts';
import { Archives } from './archive/archives.ts';
import { BodyReader } from './bodies/body-reader.ts';
import { ActivityRecorder } from './events/activity.ts';
import { createServer } from './http/server.ts';
import { LedgerEnd } from './ledger/ledger-end.ts';
import { type PlacementApiOptions, placementApiServer } from './placement-api.ts';
import { StateReplica } from './replica/state-replica.ts';
import { routeAssignments } from './routes/assignments.ts';
import { routeDashboard } from './routes/dashboard.ts';
import { routeEvents } from './routes/events.ts';
import { routeHistory } from './routes/history.ts';
import { routeMessages } from './routes/messages.ts';
import { routeApiDocs, routeProbes } from './routes/probes-and-docs.ts';
import { routeProvidersAndWorkloads } from './routes/providers-and-workloads.ts';
import { routeQueries } from './routes/queries.ts';
import { CurrentView } from './view/current-view.ts';
import { LongPolls } from './view/long-polls.ts';

/** How long requests in progress get to finish when the gateway stops. */
const SHUTDOWN_GRACE_MS = 3000;

export interface GatewayOptions extends PortSecurity {
  readonly cell?: string;
  readonly log: Log;
  readonly view: View;
  /** The cell's data folder, for the index of its history and usage. By default a temporary one. */
  readonly cellFolder?: string;
  /** The same plugins as the schedulers have, so that explanations use the same rules. */
  readonly plugins?: Plugins;
  readonly host: string;
  /** 0 picks a free port. */
  readonly port: number;
  /** Where to serve OpenStack Placement's API too. */
  readonly placement?: PlacementApiOptions;
  /** The folder of the built dashboard, which is served at `/`. */
  readonly dashboard?: string;
  /** How long a message may wait for its result. */
  readonly timeoutMs?: number;
  /** The registry to serve at /metrics. */
  readonly metrics?: Registry;
  /** Called after each HTTP response, with the pattern that matched, such as `/v1/workloads/:name`, if any. */
  readonly onResponse?: (route: string | undefined, status: number, durationMs: number) => void;
  /** Names the other services in this process that are not ready. /readyz fails while there are any. */
  readonly unreadyServices?: () => Promise<readonly string[]>;
  /** How long after its start reads wait for the view, if placement-state starts only after the gateway. */
  readonly firstViewMs?: number;
  /** Called once, with the gateway's URLs, when it is first ready. */
  readonly onReady?: (url: string, placementUrl: string | undefined) => void;
}

/**
 * The HTTP API of a cell. It is ready while it can reach the log, and so accept writes. Reads need the log and
 * the view, and answer 503 during an outage of either.
 */
export class Gateway implements Service {
  readonly #options: GatewayOptions;
  readonly #context: Context;
  readonly #ledgerEnd: LedgerEnd;
  readonly #replica: StateReplica;
  readonly #activity: ActivityRecorder;
  #client: LogClient | undefined;

  constructor(options: GatewayOptions, context: Context) {
    this.#options = options;
    this.#context = context;
    this.#ledgerEnd = new LedgerEnd(options.log, context);
    this.#replica = new StateReplica(
      { ...options, staysLoaded: options.placement !== undefined },
      this.#ledgerEnd,
      context,
    );
    this.#activity = new ActivityRecorder(context.clock);
  }

  get ready(): boolean {
    return this.#client?.ready ?? false;
  }

  async run(): Promise<void> {
    const { log, host, tokens, timeoutMs } = this.#options;
    const authenticator = new Authenticator(host, tokens);
    const onResult = (result: Result): void => this.#activity.recordResult(result);
    // The route limits each token's unanswered messages. A common limit would let one token hold up all the others.
    const maxInFlight = Number.POSITIVE_INFINITY;
    await runUntilFirstExit(this.#context, [
      (context) =>
        withLogClient({ log, newId: randomUUID, timeoutMs, maxInFlight, onResult }, context, (client, inner) =>
          this.#serve(client, authenticator, inner),
        ),
      (context) => this.#replica.run(context),
      (context) => this.#logUntilViewIsReachable(context),
    ]);
  }

  async #serve(client: LogClient, authenticator: Authenticator, context: Context): Promise<void> {
    this.#client = client;
    const { log, cell = DEFAULT_CELL, dashboard, metrics = new Registry(), onResponse } = this.#options;
    const view = new CurrentView(this.#options.view, this.#ledgerEnd, this.#options.firstViewMs ?? 0, context);
    const polls = new LongPolls(context);
    const bodies = new BodyReader(context);
    const server = await createServer(this.#options, authenticator, context);
    const { placement } = this.#options;
    const placementServer =
      placement && (await placementApiServer({ ...this.#options, ...placement }, this.#replica, client, context));
    const servers = placementServer ? [server, placementServer] : [server];
    for (const each of servers) {
      const prefix = each === server ? '' : 'placement:';
      each.addHook('onResponse', async ({ routeOptions: { url } }, { statusCode, elapsedTime }) =>
        onResponse?.(url && prefix + url, statusCode, elapsedTime),
      );
    }
    routeMessages(server, { client, log, view, bodies }, context);
    routeProvidersAndWorkloads(server, view, this.#replica);
    routeAssignments(server, { view, polls, log }, context);
    const health = new CellHealth(this.#options, ['placement-state', 'scheduler'], context);
    void health.logProblems();
    const cipherFor = cipherSource(this.#ledgerEnd);
    routeQueries(
      server,
      { replica: this.#replica, bodies, cell, health, cipherFor, plugins: this.#options.plugins },
      context,
    );
    routeEvents(server, { log, activity: this.#activity, cipherFor }, context);
    const archives = new Archives(log, this.#options.cellFolder, context);
    routeHistory(server, archives, log, context);
    routeProbes(server, {
      registry: metrics,
      whyNotReady: () => this.#whyNotReady(),
      cellProblems: () => health.problems(),
    });
    routeApiDocs(server);
    if (dashboard) routeDashboard(server, dashboard);

    const unwatch = this.#options.view.watch((hosts) => {
      view.notifyWritten();
      polls.notify(hosts);
    });
    try {
      const url = await this.#listen(server, this.#options, 'port');
      const placementUrl = placementServer && (await this.#listen(placementServer, placement, 'placementPort'));
      await client.whenReady();
      context.logger.info({ url, placementUrl }, 'ready');
      this.#options.onReady?.(url, placementUrl);
      await runUntilFirstExit(context, [
        (inner) => this.#activity.watchRequests(log, inner),
        (inner) => archives.run(inner),
      ]);
    } finally {
      unwatch();
      polls.notify();
      const cancelForcedClose = context.clock.after(SHUTDOWN_GRACE_MS, () => {
        for (const each of servers) each.server.closeAllConnections();
      });
      await Promise.all(servers.map((each) => each.close())).finally(cancelForcedClose);
      await bodies.close();
    }
  }

  async #whyNotReady(): Promise<string | undefined> {
    if (!this.ready) return `can't reach ${this.#options.log.name}`;
    const others = (await this.#options.unreadyServices?.()) ?? [];
    return others.length > 0 ? `not ready: ${others.join(', ')}` : undefined;
  }

  async #listen(
    server: FastifyInstance,
    { host, port }: Pick<GatewayOptions, 'host' | 'port'>,
    setting: SettingName,
  ): Promise<string> {
    const { certificate } = this.#options;
    const url = await server.listen({ host, port }).catch(({ code, message }: NodeJS.ErrnoException) => {
      const { long, envVar } = optionFor(setting);
      const reason = code === 'EADDRINUSE' ? `the port is in use; choose another with ${long} or ${envVar}` : message;
      throw new FatalError(`can't listen on ${host}:${port}: ${reason}`);
    });
    return certificate?.current ? url.replace(/^http:/, 'https:') : url;
  }

  /** Start-up does not wait for the view, but a wrong Redis address should show in the log. */
  async #logUntilViewIsReachable(context: Context): Promise<void> {
    const { view } = this.#options;
    await retryForever(view.name, () => view.head(), context);
    await new Notifier(context.clock).wait(context.signal);
  }
}
