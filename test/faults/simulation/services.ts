import { PlacementState } from '@berth/placement-state';
import { NO_PLUGINS } from '@berth/plugins';
import type { Clock } from '@berth/runtime';
import { Scheduler } from '@berth/scheduler';
import { type Logger, pino } from 'pino';
import { seededRandom } from '../../../packages/simulator/src/seeded-random.ts';
import type { Broker } from './broker.ts';
import type { Cache } from './cache.ts';
import type { Chronicle } from './chronicle.ts';
import { faultyLog } from './faulty-log.ts';
import { Process } from './process.ts';
import { lastFirstSolver } from './solver.ts';
import type { Weather } from './weather.ts';

export const IDLE_MS = 45_000;
const SERVICES = { 'placement-state': PlacementState, scheduler: Scheduler };
const ERROR_LEVEL = 50;

type ServiceName = keyof typeof SERVICES;

export interface World {
  readonly clock: Clock;
  readonly weather: Weather;
  readonly broker: Broker;
  readonly cache: Cache;
  readonly chronicle: Chronicle;
}

/** Runs the real services, each in a process of its own, and starts another for each that dies. */
export class Services {
  readonly #world: World;
  readonly #alive = new Map<Process, ServiceName>();
  readonly #logger: Logger;
  #started = 0;

  constructor(world: World) {
    this.#world = world;
    this.#logger = pino({ base: null, timestamp: false }, { write: (line) => this.#hear(line) });
  }

  start(service: ServiceName): void {
    const { clock, weather, broker, cache, chronicle } = this.#world;
    const name = `${service} ${++this.#started}`;
    const process = new Process(weather, clock, () => {
      chronicle.trace(`${name} died`);
      if (this.#alive.delete(process))
        clock.after(weather.dice.pick([0, 500, 8000]), () => this.start(service));
    });
    this.#alive.set(process, service);
    const options = {
      log: faultyLog(broker, process),
      view: cache.connect(process),
      idleMs: IDLE_MS,
      plugins: { ...NO_PLUGINS, solvers: [lastFirstSolver(weather, clock)] },
    };
    const context = {
      clock: process.clock,
      random: seededRandom(weather.dice.between(0, 2 ** 40)),
      logger: this.#logger.child({ name }),
      signal: new AbortController().signal,
    };
    new SERVICES[service](options, context).run().then(
      () => chronicle.fail('service', `${name} ended by itself`),
      (error: Error) => chronicle.fail('service', `${name} failed: ${error.stack}`),
    );
  }

  /** No time passes, so the new process finds the books as the old ones left them. */
  replaceAtOnce(service: ServiceName): void {
    for (const [process, its] of this.#alive) {
      if (its !== service) continue;
      this.#alive.delete(process);
      process.kill();
      process.expel();
    }
    this.start(service);
  }

  /** A service outlives a defect, but logs it as an error or with its stack. No outage is logged so. */
  #hear(line: string): void {
    const { chronicle } = this.#world;
    const { level, err, msg } = JSON.parse(line);
    chronicle.trace(line.trim());
    if (msg === 'took over' || msg === 'solved a batch') chronicle.count(msg);
    if (level >= ERROR_LEVEL || err) chronicle.fail('service', line.trim());
  }
}
