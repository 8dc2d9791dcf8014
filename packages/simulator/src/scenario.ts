import {
  type CommandOf,
  DEFAULT_POLICY,
  isObject,
  type ProviderDocument,
  type Result,
  startReports,
  stringifyJson,
  type WorkloadDocument,
} from '@berth/api';
import type { Client } from '@berth/client';
import { byScenarioName, type SimulatedState, simulatedStateOf, withTenant } from './cell-state.ts';
import { fenceCommands, findFailedDomain } from './failed-domain.ts';
import type { FailStep, SendStep, Step, StepMessage } from './steps.ts';

/** A cell that a scenario can run on: the virtual cluster, or real services in a test. */
export interface ScenarioDriver extends Client {
  /** Returns every workload, from a state at least as new as the last result. */
  workloads(): Promise<WorkloadDocument[]>;
  providers(): Promise<ProviderDocument[]>;
  advance(seconds: number): Promise<void>;
  /** Returns and clears the collected notifications: the results that did not answer a sent message. */
  takeNotifications?(): Result[];
}

export type ScenarioEvent =
  | {
      readonly kind: 'result';
      readonly result: Result;
      /** The location of the message that the result answers. A notification has none. */
      readonly where?: string;
      /** Whether that message's `expect` has a status or a reason. */
      readonly hasExpectedOutcome?: boolean;
    }
  | { readonly kind: 'failure'; readonly differences: readonly string[]; readonly where: string }
  | { readonly kind: 'state'; readonly state: SimulatedState };

/** What a scenario has set that a driver can't read back. */
interface ScenarioSettings {
  topologyLevels: readonly string[];
}

/** Runs every step, continuing after a failed expectation. The last event is the final state. */
export async function* runScenario(steps: readonly Step[], driver: ScenarioDriver): AsyncIterable<ScenarioEvent> {
  const settings: ScenarioSettings = { topologyLevels: DEFAULT_POLICY.topologyLevels };
  for (const step of steps) {
    for await (const event of runStep(step, driver, settings)) {
      yield event;
      if (step.type === 'messages') yield* notificationEvents(driver);
    }
    yield* notificationEvents(driver);
  }
  yield { kind: 'state', state: simulatedStateOf(await driver.workloads()) };
}

/** Sends the step's messages, and checks each result against its expectation. */
export async function* sendStep(
  { type, messages }: SendStep,
  client: Client,
  onResult?: (message: unknown, result: Result) => void,
): AsyncIterable<ScenarioEvent> {
  const payloads = messages.map(({ message }) => message);
  let index = 0;
  for await (const result of type === 'sim.batch' ? await client.sendTogether(payloads) : client.send(payloads)) {
    onResult?.(payloads[index], result);
    yield* eventsOf(messages[index++] as StepMessage, result);
  }
}

/** A batch's own result is yielded after the results of its boots. */
function* eventsOf(sent: StepMessage, { boots = [], ...result }: Result): Iterable<ScenarioEvent> {
  const { expect = {}, where } = sent;
  for (const [index, boot] of boots.entries()) yield* eventsOf(sent.boots?.[index] as StepMessage, boot);
  yield { kind: 'result', result, where, hasExpectedOutcome: 'status' in expect || 'reason' in expect };
  yield* failures(differences(expect, result), where);
}

async function* runStep(step: Step, driver: ScenarioDriver, settings: ScenarioSettings): AsyncIterable<ScenarioEvent> {
  switch (step.type) {
    case 'messages':
    case 'sim.batch':
      return yield* sendStep(step, driver, (message, result) => {
        settings.topologyLevels = levelsSetBy(message, result) ?? settings.topologyLevels;
      });
    case 'sim.advance':
      return await driver.advance(step.seconds);
    case 'sim.ack':
      await driver.sendTogether(startReports(await driver.workloads()));
      return;
    case 'sim.fail':
      return yield* failDomain(step, driver, settings.topologyLevels);
    case 'sim.expect': {
      const all = await driver.workloads();
      const withTenants = all.flatMap((each) => (each.tenant === undefined ? [] : [[withTenant(each), each] as const]));
      const named = new Map([...withTenants, ...byScenarioName(all)]);
      const isAmbiguous = (name: string): boolean => !named.has(name) && all.some(({ workload }) => workload === name);
      const hostsOf = (name: string): string[] | string =>
        isAmbiguous(name)
          ? `several tenants' workloads; write TENANT/${name}`
          : (named.get(name)?.instances ?? []).map(({ host }) => host).sort();
      const actual = Object.fromEntries(Object.keys(step.hosts).map((workload) => [workload, hostsOf(workload)]));
      return yield* failures(differences(step.hosts, actual, 'hosts'), step.where);
    }
  }
}

/** Fences the providers as one change, so that nothing is placed on one of them meanwhile. Each gets its own event. */
async function* failDomain(
  step: FailStep,
  driver: ScenarioDriver,
  levels: readonly string[],
): AsyncIterable<ScenarioEvent> {
  const { where } = step;
  const all = await driver.providers();
  const found = [step, ...(step.with ?? [])].map((domain) => findFailedDomain(domain, all, levels));
  const problems = found.flatMap((each) => ('problem' in each ? each.problem : []));
  if (problems.length > 0) return yield* failures(problems, where);
  const failed = [...new Set(found.flatMap((each) => ('providers' in each ? each.providers : [])))];
  const commands = fenceCommands(failed);
  const results = await driver.sendTogether(commands);
  for (const [index, result] of results.entries())
    for (const provider of commands[index]?.providers ?? [])
      yield { kind: 'result', result: { ...result, provider }, where };
}

/** The `topologyLevels` that a message has set, if it has. */
function levelsSetBy(message: unknown, { status }: Result): readonly string[] | undefined {
  if (status !== 'applied' || !isObject(message) || message.type !== 'policy.set') return undefined;
  const { topologyLevels } = (message as CommandOf<'policy.set'>).policy;
  return topologyLevels === null ? DEFAULT_POLICY.topologyLevels : topologyLevels;
}

function failures(found: readonly string[], where: string): ScenarioEvent[] {
  return found.length > 0 ? [{ kind: 'failure', differences: found, where }] : [];
}

function notificationEvents(driver: ScenarioDriver): ScenarioEvent[] {
  return (driver.takeNotifications?.() ?? []).map((result) => ({ kind: 'result', result }));
}

/** Lists how `actual` differs from `expected`. Objects are compared only on the expected keys, and lists in full. */
function differences(expected: unknown, actual: unknown, path = ''): string[] {
  if (isObject(expected) && isObject(actual)) {
    return Object.entries(expected).flatMap(([key, inner]) =>
      differences(inner, Object.hasOwn(actual, key) ? actual[key] : undefined, path ? `${path}.${key}` : key),
    );
  }
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length) {
    return expected.flatMap((inner, index) => differences(inner, actual[index], `${path}[${index}]`));
  }
  if (expected === actual) return [];
  return [`${path}: expected ${stringifyJson(expected)}, got ${stringifyJson(actual) ?? 'nothing'}`];
}
