import type { Clock } from '@berth/base';
import { MemoryView, type View, ViewUnavailable } from '@berth/transport';
import type { FaultInjector } from './fault-injector.ts';
import type { SimulatedProcess } from './process.ts';

type Edit = (view: View) => Promise<unknown>;

/** Stands in for Redis. It may lose everything, revert to an old dump, or be unreachable. */
export class SimulatedViewServer {
  view: View = new MemoryView();
  readonly #injector: FaultInjector;
  readonly #clock: Clock;
  /** Every write so far. An old dump is a prefix of this list. */
  readonly #edits: Edit[] = [];
  #downUntil = 0;

  constructor(injector: FaultInjector, clock: Clock) {
    this.#injector = injector;
    this.#clock = clock;
  }

  injectFault(): void {
    const { rng } = this.#injector;
    if (this.#injector.shouldInject('flushed view')) this.#restore(0);
    else if (this.#injector.shouldInject('restored view')) this.#restore(rng.between(0, this.#edits.length));
    else if (this.#injector.shouldInject('view away')) this.#downUntil = this.#clock.now() + rng.between(10, 20_000);
  }

  /** Returns the view as one process sees it. */
  connect(process: SimulatedProcess): View {
    const call = <Value>(work: (view: View) => Promise<Value>): Promise<Value> =>
      process.call(async () => {
        if (this.#clock.now() < this.#downUntil) throw new ViewUnavailable('the view is away');
        return work(this.view);
      });
    const edit = <Value>(work: (view: View) => Promise<Value>): Promise<Value> =>
      call(async () => {
        if (!this.#injector.shouldInject('unknown view write')) return this.#apply(work);
        await process.writeWithUnknownOutcome(() => this.#apply(work));
        throw new ViewUnavailable('the write timed out');
      });
    return {
      name: 'the simulated view',
      head: () => call((view) => view.head()),
      reset: (head) => edit((view) => view.reset(head)),
      write: (...args) => edit((view) => view.write(...args)),
      get: (...args) => call((view) => view.get(...args)),
      list: (...args) => call((view) => view.list(...args)),
      scan: (table) => this.view.scan(table),
      watch: (listener) => this.view.watch(listener),
      close: async () => {},
    };
  }

  #apply<Value>(edit: (view: View) => Promise<Value>): Promise<Value> {
    this.#edits.push(edit);
    return edit(this.view);
  }

  #restore(editCount: number): void {
    this.#edits.length = editCount;
    this.view = new MemoryView();
    // MemoryView applies a write synchronously, so there is nothing to await.
    for (const edit of this.#edits) void edit(this.view);
  }
}
