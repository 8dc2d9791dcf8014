import { type Context, Notifier, retryForever, runUntilFirstExit, type Service } from '@berth/base';
import type { InventoryReport, Publish } from '@berth/compute-reporter';
import type { Driver } from './driver/driver.ts';
import { type HostConnection, HostLoop } from './loop/host-loop.ts';
import { Lease, type LeaseOptions } from './loop/lease.ts';
import { isActive } from './loop/next-step.ts';

export interface AgentOptions {
  readonly lease: LeaseOptions;
  readonly graceMs: number;
  readonly removeUnknown: boolean;
  readonly driverFor: (host: string) => Driver;
  readonly connectionFor: (host: string, machineId: string | undefined) => HostConnection;
}

/** Runs a loop for each host that a reporter reports, for as long as the cell answers those reports in time. */
export class Agent implements Service {
  readonly #options: AgentOptions;
  readonly #context: Context;
  readonly #reported: Notifier;
  #hosts: readonly InventoryReport[] = [];
  readonly lease: Lease;
  readonly loops = new Map<string, HostLoop>();

  constructor(options: AgentOptions, context: Context) {
    this.#options = options;
    this.#context = context;
    this.#reported = new Notifier(context.clock);
    this.lease = new Lease(options.lease, context);
  }

  get ready(): boolean {
    return this.loops.size > 0 && this.lease.leftMs > 0 && [...this.loops.values()].every(({ ready }) => ready);
  }

  run(context: Context = this.#context): Promise<void> {
    return runUntilFirstExit(context, [(inner) => this.#serveWhileLeased(inner)]);
  }

  /** The reporter must publish through this. */
  observing(publish: Publish): Publish {
    return async (reports, providers) => {
      const sentAt = this.#options.lease.now();
      const conflicts = await publish(reports, providers);
      this.#hosts = providers.filter(({ shared }) => !shared);
      const ttlSeconds = Math.min(...new Set(this.#hosts.map((host) => host.ttlSeconds ?? Number.POSITIVE_INFINITY)));
      const refused = new Set(conflicts.map(({ provider }) => provider));
      if (this.#hosts.some(({ provider }) => !refused.has(provider))) this.lease.renew(sentAt, ttlSeconds);
      else this.lease.beginUnconfirmed(sentAt, ttlSeconds);
      this.#reported.notify();
      return conflicts;
    };
  }

  /** Each lease gets new loops, which act only on a list that was read after the cell had heard from the hosts. */
  async #serveWhileLeased(context: Context): Promise<void> {
    for (;;) {
      await this.lease.untilHeld(context.signal);
      await runUntilFirstExit(context, [({ signal }) => this.lease.untilLost(signal), (inner) => this.#serve(inner)]);
      context.signal.throwIfAborted();
      context.logger.error('cut off from a cell that evacuates silent hosts, so stopping all instances');
      const graceMs = Math.min(this.#options.graceMs, this.lease.graceMs);
      const stopHost = (host: string): Promise<unknown> =>
        retryForever('the driver', () => stopAll(this.#options.driverFor(host), host, graceMs, context), context);
      await Promise.all(this.#hosts.map(({ provider }) => stopHost(provider)));
      this.lease.end();
    }
  }

  /** A host that is no longer reported loses its loop, and what runs on it stays. */
  async #serve(context: Context): Promise<void> {
    const running = new Map<string, Promise<void>>();
    const failures: unknown[] = [];
    while (!context.signal.aborted && failures.length === 0) {
      for (const { provider, machineId } of this.#hosts.filter(({ provider }) => !running.has(provider))) {
        const isGone = (): boolean =>
          failures.length > 0 ||
          !this.#hosts.some((host) => host.provider === provider && host.machineId === machineId);
        const ended = runUntilFirstExit(context, [
          (inner) => this.#runLoop(provider, machineId, inner),
          ({ signal }) => this.#reported.until(isGone, signal),
        ]).catch((error: unknown) => void failures.push(error));
        running.set(
          provider,
          ended.then(() => void running.delete(provider)),
        );
      }
      await this.#reported.wait(context.signal);
    }
    await Promise.all(running.values());
    if (failures.length > 0) throw failures[0];
  }

  #runLoop(host: string, machineId: string | undefined, context: Context): Promise<void> {
    const { graceMs, removeUnknown, driverFor, connectionFor } = this.#options;
    const loop = new HostLoop(
      {
        host,
        graceMs,
        removeUnknown,
        driver: driverFor(host),
        connection: connectionFor(host, machineId),
        onAssignments: ({ cell, evacuateAfterSeconds }) => cell && this.lease.setEvacuation(evacuateAfterSeconds),
      },
      { ...context, logger: context.logger.child({ provider: host }) },
    );
    this.loops.set(host, loop);
    return loop.run().finally(() => this.loops.delete(host));
  }
}

/** Stops what the agent runs for this host, and keeps its data. Resolves to how many that was. */
export async function stopAll(driver: Driver, host: string, graceMs: number, context: Context): Promise<number> {
  const all = await driver.list(context);
  const active = all.filter((local) => isActive(local) && local.label.host === host && local.label.cell !== '');
  const stops = active.map(({ label }) => driver.stop(label, { graceMs, keepData: true }, context));
  // One that fails must not cut the others short.
  await Promise.allSettled(stops);
  return (await Promise.all(stops)).length;
}
