import {
  bootsIn,
  describeIssues,
  isObject,
  nameSchema,
  objectSchema,
  overnested,
  quote,
  suggestion,
} from '@berth/contracts';
import { z } from 'zod';
import { FileError, type FileMessage } from './file-message.ts';
import { readMessageFile } from './message-file.ts';

const TEN_YEARS_SECONDS = 10 * 365 * 24 * 60 * 60;

export interface Sending {
  readonly message: unknown;
  readonly expect?: Readonly<Record<string, unknown>>;
  readonly where: string;
  /** For a batch: its boots, which may have expectations too. */
  readonly boots?: readonly Sending[];
}

/** A run of consecutive messages, or the messages of one `sim.batch`. */
export interface SendStep {
  readonly type: 'messages' | 'sim.batch';
  readonly sendings: Sending[];
  readonly where: string;
}

/** Fences one host, or every provider in a domain of the topology. */
export interface FailStep {
  readonly type: 'sim.fail';
  readonly level: string;
  readonly name: string;
  readonly where: string;
}

export type Step =
  | SendStep
  | FailStep
  | { readonly type: 'sim.advance'; readonly seconds: number; readonly where: string }
  | { readonly type: 'sim.ack'; readonly where: string }
  | { readonly type: 'sim.expect'; readonly hosts: HostLists; readonly where: string };

type HostLists = Readonly<Record<string, readonly string[]>>;

// z.record would drop a workload named __proto__.
const hostLists = z.custom<HostLists>(
  (hosts) => isObject(hosts) && z.array(z.array(z.string())).safeParse(Object.values(hosts)).success,
  'must give a list of host names for each workload, such as {web: [h1, h2]}',
);

const envelope = { v: z.literal(1).optional(), id: nameSchema.optional() };
const SIMULATOR_STEPS = [
  objectSchema({ type: z.literal('sim.batch'), ...envelope, messages: z.array(z.unknown()) }),
  objectSchema({
    type: z.literal('sim.advance'),
    ...envelope,
    seconds: z.number().min(0).max(TEN_YEARS_SECONDS),
  }),
  objectSchema({ type: z.literal('sim.ack'), ...envelope }),
  objectSchema({ type: z.literal('sim.fail'), ...envelope, level: nameSchema, name: nameSchema }),
  objectSchema({ type: z.literal('sim.expect'), ...envelope, hosts: hostLists }),
];
const SCHEMAS = new Map(SIMULATOR_STEPS.map((schema) => [schema.shape.type.value as string, schema]));

/** Reads the files as one scenario. Any fault in them is found now, before a step has run. */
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
    else if (last?.type === 'messages') last.sendings.push(sendingOf(message));
    else steps.push({ type: 'messages', sendings: [sendingOf(message)], where: message.where });
  }
  return steps;
}

function simulatorType(value: unknown): string | undefined {
  return isObject(value) && typeof value.type === 'string' && value.type.startsWith('sim.')
    ? value.type
    : undefined;
}

function simulatorStep(type: string, { value, where, whereInside }: FileMessage): Step {
  const schema = SCHEMAS.get(type);
  if (!schema)
    throw new FileError(where, `type: ${quote(type)} is unknown${suggestion(type, SCHEMAS.keys())}`);
  const { data: step, error } = schema.safeParse(value);
  if (error) throw new FileError(where, `${type}: ${describeIssues(error).message}`);
  if (step.type !== 'sim.batch') return { ...step, where };
  const sendings = step.messages.map((inner, index) =>
    batched({ value: inner, where: whereInside?.[index] ?? where }),
  );
  return { type: step.type, sendings, where };
}

function batched(message: FileMessage): Sending {
  if (simulatorType(message.value))
    throw new FileError(message.where, 'a sim.batch holds only messages, not sim.* steps');
  return sendingOf(message);
}

function sendingOf(message: FileMessage): Sending {
  const sending = withoutExpect(message);
  if (bootsIn(sending.message) === 0) return sending;
  const batch = sending.message as { boots: unknown[] };
  const boots = batch.boots.map((value, index) =>
    withoutExpect({ value, where: message.whereInside?.[index] ?? message.where }),
  );
  return { ...sending, message: { ...batch, boots: boots.map((boot) => boot.message) }, boots };
}

function withoutExpect({ value, where }: FileMessage): Sending {
  if (!isObject(value) || value.expect === undefined) return { message: value, where };
  const { expect, ...message } = value;
  if (!isObject(expect) || overnested(expect)) {
    throw new FileError(where, 'expect: must be fields of a result, such as {status: placed}');
  }
  return { message, expect, where };
}
