import type { Client } from '@berth/client';
import {
  type ProviderDocument,
  type Result,
  startReports,
  suggestion,
  type WorkloadDocument,
} from '@berth/contracts';
import { differences } from './differences.ts';
import type { FailStep, Sending, SendStep, Step } from './steps.ts';
import { hostsOf, type SimulatedState, stateOf } from './workloads.ts';

/** A cell that a scenario can run on. */
export interface Driver extends Client {
  /** Every workload, as of the last result or later. */
  workloads(): Promise<WorkloadDocument[]>;
  providers(): Promise<ProviderDocument[]>;
  advance(seconds: number): Promise<void>;
  /** Hands over the results since the last call that were not the answer to a message, if it collects them. */
  takeLaterResults?(): Result[];
}

export type ScenarioEvent =
  /** `where` is the message that it answers; a later result has none. */
  | { readonly kind: 'result'; readonly result: Result; readonly where?: string }
  | { readonly kind: 'failure'; readonly differences: readonly string[]; readonly where: string }
  | { readonly kind: 'state'; readonly state: SimulatedState };

/** Runs every step, also after an expectation has failed, and ends with the state. */
export async function* runScenario(steps: readonly Step[], driver: Driver): AsyncIterable<ScenarioEvent> {
  for (const step of steps) {
    for await (const event of runStep(step, driver)) {
      yield event;
      if (step.type === 'messages') yield* laterResults(driver);
    }
    yield* laterResults(driver);
  }
  yield { kind: 'state', state: stateOf(await driver.workloads()) };
}

/** Sends the step's messages, and checks each one's result. */
export async function* sendStep({ type, sendings }: SendStep, client: Client): AsyncIterable<ScenarioEvent> {
  const messages = sendings.map(({ message }) => message);
  let index = 0;
  for await (const result of type === 'sim.batch'
    ? await client.sendTogether(messages)
    : client.send(messages)) {
    yield* eventsOf(sendings[index++] as Sending, result);
  }
}

/** A batch's result comes after those of its boots. */
function* eventsOf(sending: Sending, { boots = [], ...result }: Result): Iterable<ScenarioEvent> {
  const { expect = {}, where } = sending;
  for (const [index, boot] of boots.entries()) yield* eventsOf(sending.boots?.[index] as Sending, boot);
  yield { kind: 'result', result, where };
  yield* failures(differences(expect, result), where);
}

async function* runStep(step: Step, driver: Driver): AsyncIterable<ScenarioEvent> {
  switch (step.type) {
    case 'messages':
    case 'sim.batch':
      return yield* sendStep(step, driver);
    case 'sim.advance':
      return await driver.advance(step.seconds);
    case 'sim.ack':
      await driver.sendTogether(startReports(await driver.workloads()));
      return;
    case 'sim.fail':
      return yield* fail(step, driver);
    case 'sim.expect': {
      const actual = hostsOf(Object.keys(step.hosts), await driver.workloads());
      return yield* failures(differences(step.hosts, actual, 'hosts'), step.where);
    }
  }
}

/** The fences arrive together, so that nothing is placed again on a host that is about to fail. */
async function* fail({ level, name, where }: FailStep, driver: Driver): AsyncIterable<ScenarioEvent> {
  const providers = await driver.providers();
  const domainOf = ({ provider, topology }: ProviderDocument): string | undefined =>
    level === 'host' ? provider : new Map(Object.entries(topology)).get(level);
  const sendings = providers
    .filter((each) => domainOf(each) === name)
    .map(({ provider }) => ({ message: { type: 'provider.set', provider, status: 'fenced' }, where }));
  if (sendings.length > 0) return yield* sendStep({ type: 'sim.batch', sendings, where }, driver);
  const known = new Set(providers.flatMap((each) => domainOf(each) ?? []));
  yield* failures([`there is no ${level} ${name}${suggestion(name, known)}`], where);
}

function failures(found: readonly string[], where: string): ScenarioEvent[] {
  return found.length > 0 ? [{ kind: 'failure', differences: found, where }] : [];
}

function laterResults(driver: Driver): ScenarioEvent[] {
  return (driver.takeLaterResults?.() ?? []).map((result) => ({ kind: 'result', result }));
}
