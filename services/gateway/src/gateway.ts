import { randomUUID } from 'node:crypto';
import { Door, type Tokens } from '@berth/access';
import { type LogClient, withLogClient } from '@berth/client';
import type { Result } from '@berth/contracts';
import type { Log } from '@berth/log';
import type { Plugins } from '@berth/plugins';
import { Bell, type Context, FatalError, persist, runTogether, type Service } from '@berth/runtime';
import type { View } from '@berth/view';
import type { FastifyInstance } from 'fastify';
import { Registry } from 'prom-client';
import { Activity } from './activity.ts';
import { forAccess } from './admission.ts';
import { FreshView } from './fresh-view.ts';
import { HttpError } from './http-error.ts';
import { LongPolls } from './long-polls.ts';
import { Replica } from './replica.ts';
import { routeAssignments } from './routes/assignments.ts';
import { routeDashboard } from './routes/dashboard.ts';
import { routeDescriptions } from './routes/descriptions.ts';
import { routeDocuments } from './routes/documents.ts';
import { routeEvents } from './routes/events.ts';
import { routeInsights } from './routes/insights.ts';
import { routeMessages } from './routes/messages.ts';
import { createServer } from './server.ts';

/** How long the requests in progress have to finish at a stop. */
const GRACE_MS = 3000;

export interface GatewayOptions {
  readonly cell?: string;
  readonly log: Log;
  readonly view: View;
  /** The schedulers' own, so that explanations go by the same rules. */
  readonly plugins?: Plugins;
  readonly host: string;
  /** 0 takes a free port. */
  readonly port: number;
  /** Without them, it listens only on loopback. */
  readonly tokens?: Tokens;
  /** The folder of the built dashboard, to serve at `/`. */
  readonly dashboard?: string;
  /** How long a message may wait for its result. */
  readonly timeoutMs?: number;
  /** The metrics of the process, for /metrics. */
  readonly metrics?: Registry;
  /** Hears of each HTTP answer. The route is its pattern, such as `/v1/workloads/:name`, if one matched. */
  readonly onAnswered?: (route: string | undefined, status: number, durationMs: number) => void;
  /** The other services of the process that aren't ready, by name. /readyz speaks for them too. */
  readonly unready?: () => Promise<readonly string[]>;
  /** Called once, with the gateway's address, when it first serves. */
  readonly onReady?: (url: string) => void;
}

/** It is ready while it can take writes. Reads also need the view, and say so themselves when it is away. */
export class Gateway implements Service {
  readonly #options: GatewayOptions;
  readonly #context: Context;
  readonly #replica: Replica;
  readonly #activity: Activity;
  #client: LogClient | undefined;

  constructor(options: GatewayOptions, context: Context) {
    this.#options = options;
    this.#context = context;
    this.#replica = new Replica(options, context);
    this.#activity = new Activity(context.clock);
  }

  get ready(): boolean {
    return this.#client?.ready ?? false;
  }

  async run(): Promise<void> {
    const { log, host, tokens, timeoutMs } = this.#options;
    const door = new Door(host, tokens);
    const onResult = (result: Result): void => this.#activity.noteResult(result);
    await runTogether(this.#context, [
      (context) =>
        withLogClient({ log, newId: randomUUID, timeoutMs, onResult }, context, (client, inner) =>
          this.#serve(client, door, inner),
        ),
      (context) => this.#replica.run(context),
      (context) => this.#tellWhileViewIsAway(context),
    ]);
  }

  async #serve(client: LogClient, door: Door, context: Context): Promise<void> {
    this.#client = client;
    const view = new FreshView(this.#options.view, context);
    const polls = new LongPolls(context);
    const server = this.#route(createServer(door, context), client, view, polls);
    routeEvents(server, this.#options.log, context);
    const unwatch = this.#options.view.watch((hosts) => {
      view.notifyWritten();
      polls.notify(hosts);
    });
    try {
      const url = await this.#listen(server);
      await client.whenReady();
      context.logger.info({ url }, 'ready');
      this.#options.onReady?.(url);
      await this.#activity.watchRequests(this.#options.log, context);
    } finally {
      unwatch();
      polls.notify();
      const cancelCut = context.clock.after(GRACE_MS, () => server.server.closeAllConnections());
      await server.close().finally(cancelCut);
    }
  }

  #route(server: FastifyInstance, client: LogClient, view: FreshView, polls: LongPolls): FastifyInstance {
    const requireLog = (): void => {
      if (!client.ready) throw new HttpError(503, 'unavailable', `can't reach ${this.#options.log.name}`);
    };
    const { metrics = new Registry(), onAnswered, unready } = this.#options;
    server.addHook('onResponse', async ({ routeOptions }, { statusCode, elapsedTime }) =>
      onAnswered?.(routeOptions.url, statusCode, elapsedTime),
    );
    server.get('/healthz', forAccess('open'), async () => ({ status: 'ok' }));
    server.get('/readyz', forAccess('open'), async () => {
      requireLog();
      const others = (await unready?.()) ?? [];
      if (others.length > 0) throw new HttpError(503, 'unavailable', `not ready: ${others.join(', ')}`);
      return { status: 'ready' };
    });
    server.get('/metrics', forAccess('metrics'), async (_, reply) =>
      reply.type(metrics.contentType).send(await metrics.metrics()),
    );
    server.get('/v1/activity', forAccess('providers'), async () => this.#activity.document);
    if (this.#options.dashboard) routeDashboard(server, this.#options.dashboard);
    routeDescriptions(server);
    routeMessages(server, { client, view, requireLog });
    routeDocuments(server, view, this.#replica);
    routeInsights(server, this.#replica, this.#options.cell ?? 'berth');
    routeAssignments(server, view, polls);
    return server;
  }

  async #listen(server: FastifyInstance): Promise<string> {
    const { host, port } = this.#options;
    try {
      return await server.listen({ host, port });
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      const why =
        code === 'EADDRINUSE' ? 'the port is in use; choose another with --port or BERTH_PORT' : message;
      throw new FatalError(`can't listen on ${host}:${port}: ${why}`);
    }
  }

  async #tellWhileViewIsAway(context: Context): Promise<void> {
    const { view } = this.#options;
    await persist(view.name, () => view.head(), context);
    await new Bell(context.clock).wait(context.signal);
  }
}
