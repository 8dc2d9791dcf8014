import type { Clock } from '@berth/base';
import { NO_PLUGINS } from '@berth/engine';
import { PlacementState } from '@berth/placement-state';
import { Scheduler } from '@berth/scheduler';
import { type Logger, pino } from 'pino';
import { seededRandom } from '../../../packages/simulator/src/virtual-cluster.ts';
import type { SimulatedBroker } from './broker.ts';
import type { FaultInjector } from './fault-injector.ts';
import { faultyLog } from './faulty-log.ts';
import { SimulatedProcess } from './process.ts';
import type { RunRecorder } from './run-recorder.ts';
import { lastFirstSolver } from './solver.ts';
import type { SimulatedViewServer } from './view-server.ts';

export const IDLE_MS = 45_000;
const SERVICES = { 'placement-state': PlacementState, scheduler: Scheduler };
const ERROR_LEVEL = 50;

type ServiceName = keyof typeof SERVICES;

export interface SimulationDeps {
  readonly clock: Clock;
  readonly injector: FaultInjector;
  readonly broker: SimulatedBroker;
  readonly viewServer: SimulatedViewServer;
  readonly recorder: RunRecorder;
}

/** Runs the real services, each in a simulated process, and restarts those that crash. */
export class Services {
  readonly #deps: SimulationDeps;
  readonly #alive = new Map<SimulatedProcess, ServiceName>();
  readonly #logger: Logger;
  #started = 0;

  constructor(deps: SimulationDeps) {
    this.#deps = deps;
    this.#logger = pino({ base: null, timestamp: false }, { write: (line) => this.#onLogLine(line) });
  }

  start(service: ServiceName): void {
    const { clock, injector, broker, viewServer, recorder } = this.#deps;
    const name = `${service} ${++this.#started}`;
    const process = new SimulatedProcess(injector, clock, () => {
      recorder.trace(`${name} died`);
      if (this.#alive.delete(process)) clock.after(injector.rng.pick([0, 500, 8000]), () => this.start(service));
    });
    this.#alive.set(process, service);
    const options = {
      log: faultyLog(broker, process),
      view: viewServer.connect(process),
      idleMs: IDLE_MS,
      snapshotAfterRecords: 60,
      plugins: { ...NO_PLUGINS, solvers: [lastFirstSolver(injector, clock)] },
    };
    const context = {
      clock: process.clock,
      random: seededRandom(injector.rng.between(0, 2 ** 40)),
      logger: this.#logger.child({ name }),
      signal: new AbortController().signal,
    };
    new SERVICES[service](options, context).run().then(
      () => recorder.fail('service', `${name} ended by itself`),
      (error: Error) => recorder.fail('service', `${name} failed: ${error.stack}`),
    );
  }

  /** No virtual time passes, so the new process finds the state exactly as the old ones left it. */
  replaceAtOnce(service: ServiceName): void {
    for (const [process, itsService] of this.#alive) {
      if (itsService !== service) continue;
      this.#alive.delete(process);
      process.kill();
      process.dropFromGroups();
    }
    this.start(service);
  }

  /**
   * A service survives a bug, but logs it at error level or with a stack. Outages are never logged that way, so such a
   * line fails the run.
   */
  #onLogLine(line: string): void {
    const { recorder } = this.#deps;
    const { level, err, msg } = JSON.parse(line);
    recorder.trace(line.trim());
    if (['took over', 'solved a batch', 'loaded the snapshot'].includes(msg)) recorder.count(msg);
    if (level >= ERROR_LEVEL || err) recorder.fail('service', line.trim());
  }
}
