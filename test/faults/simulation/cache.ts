import type { Clock } from '@berth/runtime';
import { MemoryView, type View, ViewUnavailable } from '@berth/view';
import type { Process } from './process.ts';
import type { Weather } from './weather.ts';

const SCAN_PAGE_ROWS = 8;

type Edit = (view: View) => Promise<unknown>;

/** The view's server, which may lose everything, go back to an old dump, or be away. */
export class Cache {
  view: View = new MemoryView();
  readonly #weather: Weather;
  readonly #clock: Clock;
  /** A dump is some start of these. */
  readonly #edits: Edit[] = [];
  /** Every key that `entities` ever had. */
  readonly #keys = new Set<string>();
  #awayUntil = 0;

  constructor(weather: Weather, clock: Clock) {
    this.#weather = weather;
    this.#clock = clock;
  }

  suffer(): void {
    const { dice } = this.#weather;
    if (this.#weather.strikes('flushed view')) this.#restore(0);
    else if (this.#weather.strikes('restored view')) this.#restore(dice.between(0, this.#edits.length));
    else if (this.#weather.strikes('view away'))
      this.#awayUntil = this.#clock.now() + dice.between(10, 20_000);
  }

  /** One process's connection. */
  connect(process: Process): View {
    const call = <Answer>(work: (view: View) => Promise<Answer>): Promise<Answer> =>
      process.call(async () => {
        if (this.#clock.now() < this.#awayUntil) throw new ViewUnavailable('the view is away');
        return work(this.view);
      });
    const edit = <Answer>(work: (view: View) => Promise<Answer>): Promise<Answer> =>
      call(async () => {
        if (!this.#weather.strikes('unknown view write')) return this.#apply(work);
        await process.doubt(() => this.#apply(work));
        throw new ViewUnavailable('the write timed out');
      });
    const keys = this.#keys;
    return {
      name: 'the simulated view',
      head: () => call((view) => view.head()),
      reset: (head) => edit((view) => view.reset(head)),
      write(onto, next, rows) {
        for (const { table, key } of rows) if (table === 'entities') keys.add(key);
        return edit((view) => view.write(onto, next, rows));
      },
      get: (...terms) => call((view) => view.get(...terms)),
      list: (...terms) => call((view) => view.list(...terms)),
      // In small pages, so that a copy mixes several commits.
      async *scan() {
        for (let first = 0; first === 0 || first < keys.size; first += SCAN_PAGE_ROWS) {
          const page = (): string[] => [...keys].slice(first, first + SCAN_PAGE_ROWS);
          const { head, rows } = await call((view) => view.get('entities', page()));
          yield { head, rows: rows.filter((row) => row !== undefined) };
        }
      },
      watch: (listener) => this.view.watch(listener),
      close: async () => {},
    };
  }

  #apply<Answer>(edit: (view: View) => Promise<Answer>): Promise<Answer> {
    this.#edits.push(edit);
    return edit(this.view);
  }

  #restore(editCount: number): void {
    this.#edits.length = editCount;
    this.view = new MemoryView();
    // The in-process view has done its work by the time it returns a promise.
    for (const edit of this.#edits) void edit(this.view);
  }
}
