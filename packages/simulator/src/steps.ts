import { checkJsonValue, countBoots, describeIssues, didYouMean, isObject, quote } from '@berth/api';
import { name as nameSchema, object as objectSchema } from '@berth/api/fields';
import { FileError, type FileMessage, readMessageFile } from '@berth/base/files';
import { z } from 'zod';

const TEN_YEARS_SECONDS = 10 * 365 * 24 * 60 * 60;

export interface StepMessage {
  readonly message: unknown;
  readonly expect?: Readonly<Record<string, unknown>>;
  readonly where: string;
  /** The boots of a `batch` message, which may have their own expectations. */
  readonly boots?: readonly StepMessage[];
}

/** Consecutive messages that are sent one after another, or the messages of a `sim.batch`, which are sent together. */
export interface SendStep {
  readonly type: 'messages' | 'sim.batch';
  readonly messages: StepMessage[];
  readonly where: string;
}

type SimulatorStep = z.output<(typeof SIMULATOR_STEPS)[number]> & { readonly where: string };
export type Step = SendStep | FailStep | Exclude<SimulatorStep, { type: 'sim.batch' | 'sim.fail' }>;

/** Fences one host, or every provider in a topology domain such as a rack. */
export type FailStep = Extract<SimulatorStep, { type: 'sim.fail' }> & {
  /** Further domains that fail in the same change. */
  readonly with?: readonly NamedDomain[];
};

export interface NamedDomain {
  readonly level: string;
  readonly name: string;
}

// z.record would drop a workload named __proto__.
const hostLists = z.custom<Record<string, string[]>>(
  (hosts) => isObject(hosts) && z.array(z.array(z.string())).safeParse(Object.values(hosts)).success,
  'must give a list of host names for each workload, such as {web: [h1, h2]}',
);

const envelope = { v: z.literal(1).optional(), id: nameSchema.optional() };
const SIMULATOR_STEPS = [
  objectSchema({ type: z.literal('sim.batch'), ...envelope, messages: z.array(z.unknown()) }),
  objectSchema({ type: z.literal('sim.advance'), ...envelope, seconds: z.number().min(0).max(TEN_YEARS_SECONDS) }),
  // Reports every starting or moving instance as started.
  objectSchema({ type: z.literal('sim.ack'), ...envelope }),
  // Fences the hosts, which evicts their instances at once.
  objectSchema({ type: z.literal('sim.fail'), ...envelope, level: nameSchema, name: nameSchema }),
  objectSchema({ type: z.literal('sim.expect'), ...envelope, hosts: hostLists }),
];
const SCHEMAS = new Map(SIMULATOR_STEPS.map((schema) => [schema.shape.type.value as string, schema]));

/** Reads the files as one scenario. Errors in them are thrown here, before any step runs. */
export async function readScenario(paths: readonly string[]): Promise<Step[]> {
  const files: FileMessage[][] = [];
  for (const path of paths) files.push(await readMessageFile(path));
  return stepsOf(files.flat());
}

export function stepsOf(messages: readonly FileMessage[]): Step[] {
  const steps: Step[] = [];
  for (const message of messages) {
    const type = simulatorType(message.value);
    const last = steps.at(-1);
    if (type) steps.push(simulatorStep(type, message));
    else if (last?.type === 'messages') last.messages.push(stepMessageOf(message));
    else steps.push({ type: 'messages', messages: [stepMessageOf(message)], where: message.where });
  }
  return steps;
}

/** Returns the type of a `sim.*` step, or undefined for an ordinary message. */
function simulatorType(value: unknown): string | undefined {
  return isObject(value) && typeof value.type === 'string' && value.type.startsWith('sim.') ? value.type : undefined;
}

function simulatorStep(type: string, { value, where, itemLocations }: FileMessage): Step {
  const schema = SCHEMAS.get(type);
  if (!schema) throw new FileError(where, `type: ${quote(type)} is unknown${didYouMean(type, SCHEMAS.keys())}`);
  const { data: step, error } = schema.safeParse(value);
  if (error) throw new FileError(where, `${type}: ${describeIssues(error).message}`);
  if (step.type !== 'sim.batch') return { ...step, where };
  const messages = step.messages.map((inner, index) => {
    const message = { value: inner, where: itemLocations?.[index] ?? where };
    if (simulatorType(inner)) throw new FileError(message.where, 'a sim.batch holds only messages, not sim.* steps');
    return stepMessageOf(message);
  });
  return { type: step.type, messages, where };
}

function stepMessageOf(message: FileMessage): StepMessage {
  const stepMessage = withoutExpect(message);
  if (countBoots(stepMessage.message) === 0) return stepMessage;
  const batch = stepMessage.message as { boots: unknown[] };
  const boots = batch.boots.map((value, index) =>
    withoutExpect({ value, where: message.itemLocations?.[index] ?? message.where }),
  );
  return { ...stepMessage, message: { ...batch, boots: boots.map((boot) => boot.message) }, boots };
}

function withoutExpect({ value, where }: FileMessage): StepMessage {
  if (!isObject(value) || value.expect === undefined) return { message: value, where };
  const { expect, ...message } = value;
  if (!isObject(expect) || checkJsonValue(expect)) {
    throw new FileError(where, 'expect: must be fields of a result, such as {status: placed}');
  }
  return { message, expect, where };
}
