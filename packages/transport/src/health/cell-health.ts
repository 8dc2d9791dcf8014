import type { CellProblem } from '@berth/api';
import { type Context, Notifier } from '@berth/base';
import type { Log } from '../log/log.ts';
import type { View } from '../view/view.ts';

/** A probe must be answered within a second. A slower check is not waited for, and the last findings are used. */
const MAX_WAIT_MS = 500;
const CHECK_EVERY_MS = 5000;

/** The problem when a service's consumer group is empty. Each group is named after its service. */
const MISSING_SERVICES = {
  scheduler: { code: 'no-scheduler', message: 'no scheduler is running, so requests get no answer; start one' },
  'placement-state': {
    code: 'no-placement-state',
    message: 'no placement-state is running, so nothing gets an answer; start one',
  },
} as const;

type Service = keyof typeof MISSING_SERVICES;

/** Finds what keeps a cell from working although this process is well, from the consumer groups and the view's head. */
export class CellHealth {
  readonly #log: Log;
  readonly #view: View;
  readonly #services: readonly Service[];
  readonly #context: Context;
  readonly #checked: Notifier;
  /** The latest finding about each part. One whose server is slow to answer doesn't hold up the others. */
  readonly #findings = new Map<Service | 'view', CellProblem | undefined>();
  readonly #checking = new Set<Service | 'view'>();
  readonly #forbidden = new Set<Service>();

  /** `services` are those whose absence to look for. */
  constructor({ log, view }: { log: Log; view: View }, services: readonly Service[], context: Context) {
    this.#log = log;
    this.#view = view;
    this.#services = services;
    this.#context = context;
    this.#checked = new Notifier(context.clock);
  }

  /** Checks now. Concurrent calls share their requests to Kafka and Redis. */
  async problems(): Promise<CellProblem[]> {
    const parts = [...this.#services, 'view' as const];
    for (const part of parts) if (!this.#checking.has(part)) void this.#check(part);
    await this.#checked.wait(this.#context.signal, MAX_WAIT_MS);
    return parts.flatMap((part) => this.#findings.get(part) ?? []);
  }

  /** Logs each problem that lasts, and its end, until the context's signal aborts. Restarts and rebuilds don't last. */
  async logProblems(): Promise<void> {
    const { clock, logger, signal } = this.#context;
    const logged = new Set<CellProblem['code']>();
    let previous: CellProblem[] = [];
    for (;;) {
      await new Notifier(clock).wait(signal, CHECK_EVERY_MS);
      if (signal.aborted) return;
      const current = await this.problems();
      for (const { code, message } of current) {
        if (logged.has(code) || !previous.some((problem) => problem.code === code)) continue;
        logged.add(code);
        logger.warn({ code }, message);
      }
      for (const code of logged) {
        if (current.some((problem) => problem.code === code)) continue;
        logged.delete(code);
        logger.info({ code }, 'the problem is over');
      }
      previous = current;
    }
  }

  async #check(part: Service | 'view'): Promise<void> {
    this.#checking.add(part);
    this.#findings.set(part, await (part === 'view' ? this.#viewProblem() : this.#serviceProblem(part)));
    this.#checking.delete(part);
    if (this.#checking.size === 0) this.#checked.notify();
  }

  async #serviceProblem(service: Service): Promise<CellProblem | undefined> {
    // An outage of the log says nothing about the service, and already makes this process unready.
    const size = await this.#log.groupSize(service).catch(() => Number.NaN);
    if (size === undefined && !this.#forbidden.has(service)) {
      this.#forbidden.add(service);
      this.#context.logger.warn(`can't tell whether a ${service} is running; grant Describe on its group in Kafka`);
    }
    return size === 0 ? MISSING_SERVICES[service] : undefined;
  }

  async #viewProblem(): Promise<CellProblem | undefined> {
    try {
      const head = await this.#view.head();
      if (head) return head.problem ? { code: 'view-too-large', message: head.problem } : undefined;
      const message = `${this.#view.name} holds no view: placement-state has not written it, or it was evicted`;
      return { code: 'view-unavailable', message };
    } catch (error) {
      return { code: 'view-unavailable', message: (error as Error).message };
    }
  }
}
