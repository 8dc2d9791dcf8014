import { z } from 'zod';
import {
  capabilityPattern,
  findDuplicate,
  hasItems,
  isObject,
  limitedCount,
  list,
  name,
  object,
  positiveSeconds,
  resources,
  timeWithOffset,
  tooLarge,
  topology,
  wholeNumber,
} from './fields.ts';
import { jsonBytes, maxJsonBytes } from './json.ts';
import { LIMITS } from './limits.ts';
import { didYouMean } from './text.ts';

/** A list whose order and duplicates do not matter. It is parsed into sorted, unique items. */
function setOf(names: z.ZodType<string[], string[]>): z.ZodType<string[], string[]> {
  return names.transform((items) => [...new Set(items)].sort());
}

/** Conditions on a set of names. */
export interface Selector {
  require?: string[];
  forbid?: string[];
  /** The set must contain at least one name from each list. */
  anyOf?: string[][];
}

function selectorFields(item: z.ZodString): {
  [Key in keyof Selector]-?: z.ZodOptional<z.ZodType<NonNullable<Selector[Key]>, NonNullable<Selector[Key]>>>;
} {
  return {
    require: setOf(list(item)).optional(),
    forbid: setOf(list(item)).optional(),
    anyOf: list(setOf(list(item).refine(hasItems, 'must name at least one choice'))).optional(),
  };
}

const capabilities = object({
  ...selectorFields(capabilityPattern),
  prefer: setOf(list(capabilityPattern)).optional(),
});

const countSchema = limitedCount(1, LIMITS.count);

/** Amounts that must come from a single provider, such as one GPU. Placement calls this a request group. */
const part = object({
  name: name.optional(),
  resources: resources.optional(),
  count: countSchema.optional(),
  capabilities: capabilities.optional(),
});
export type Part = z.output<typeof part>;

export const maxMoving = z
  .int('must be a whole number from 1')
  .min(1, 'must be at least 1; to keep every instance in place, set movable: false')
  .describe('Berth starts no move that would leave more members than this moving, starting, waiting or down.');

/** `level` is the topology key that the rule applies to, and `max` the most members in one domain of it. */
const groupRule = object({
  name,
  policy: z.enum(['affinity', 'anti-affinity', 'partition']),
  level: name.optional(),
  max: wholeNumber(1).optional(),
  partition: name.optional(),
  soft: z.boolean().optional(),
  maxMoving: maxMoving.optional(),
})
  .refine(({ policy, max = 1 }) => policy === 'anti-affinity' || max === 1, 'max is for anti-affinity only')
  .refine(
    ({ policy, partition }) => (policy === 'partition') === (partition !== undefined),
    'partition: NAME goes with policy: partition, and with no other',
  );
export type GroupRule = z.output<typeof groupRule>;

/** The fields that decide how a workload is treated under contention. An `update` may change them. */
export const priorityFields = {
  priority: z.int({ error: 'must be a whole number' }).optional(),
  preemptible: z.boolean().optional(),
  movable: z.boolean().optional(),
};

export const definitionFields = {
  count: countSchema.optional(),
  resources: resources.optional(),
  capabilities: capabilities.optional(),
  aggregates: object(selectorFields(name)).optional(),
  topology: topology.optional(),
  hosts: object({
    only: setOf(list(name)).optional(),
    except: setOf(list(name)).optional(),
  }).optional(),
  parts: list(part, LIMITS.parts).optional(),
  /** Each part gets its own provider, like Placement's `group_policy=isolate`. */
  isolate: z.boolean().optional(),
  /** Each list names parts whose providers must all lie under one of them, like Placement's `same_subtree`. */
  sameSubtree: list(setOf(list(name).refine(hasItems, 'must name a part')), LIMITS.parts).optional(),
  groups: list(groupRule, LIMITS.groups).optional(),
  /** Providers to prefer being close to, by `topologyLevels`. */
  near: setOf(list(name, LIMITS.preferences)).optional(),
  tenant: name.optional(),
  gang: z.boolean().optional().describe('Its instances run all or none, for its whole life.'),
  durationSeconds: positiveSeconds.optional().describe('It is released this long after it is placed.'),
  startAt: timeWithOffset
    .transform((time) => new Date(time).toISOString())
    .optional()
    .describe('Books room from this time on, for `durationSeconds`.'),
  /** Berth reads neither of these. `spec` is for the agent, and `hints` are for plugins. */
  spec: z.unknown().optional(),
  hints: z.unknown().optional(),
  ...priorityFields,
  maxMoving: maxMoving.optional(),
};

/** No boot has `managedBy`. Only `external.apply` sets it. */
export const storedDefinitionFields = {
  ...definitionFields,
  managedBy: name.optional().describe('The other scheduler that placed it. Berth never moves, evicts or releases it.'),
};

/** What a workload needs: all the fields of its boot except `workload`, `id`, `wait` and `dryRun`. */
export type Definition = z.output<z.ZodObject<typeof storedDefinitionFields>>;

export function priorityOf({ priority = 0 }: Pick<Definition, 'priority'>): number {
  return priority;
}

/** A booking keeps its room for its whole time. */
export function isPreemptibleWork({ preemptible, startAt }: Definition): boolean {
  return preemptible !== false && startAt === undefined;
}

/** Whether its restart after the loss of its host is planned for. With `coversAll`, that of preemptible work is too. */
export function needsRestartRoom(definition: Definition, coversAll: boolean): boolean {
  return definition.managedBy === undefined && (coversAll || !isPreemptibleWork(definition));
}

export function countOf({ count = 1 }: Pick<Definition, 'count'>): number {
  return count;
}

/** A boot numbers its instances from 0. */
export function initialInstanceNumbers(definition: Pick<Definition, 'count'>): number[] {
  return [...Array(countOf(definition)).keys()];
}

export function requestsResources({ resources, parts = [] }: Definition): boolean {
  return !isEmpty(resources) || parts.some((part) => !isEmpty(part.resources));
}

/** The checks that span several fields. */
export function checkDefinition(definition: Definition, context: z.RefinementCtx): void {
  if (definition.parts || definition.sameSubtree || definition.groups) checkNames(definition, context);
  if (definition.startAt !== undefined && definition.durationSeconds === undefined)
    context.addIssue({ code: 'custom', path: ['durationSeconds'], message: 'is required with startAt' });
  checkSizes(definition, context);
}

function checkNames({ parts = [], sameSubtree = [], groups = [] }: Definition, context: z.RefinementCtx): void {
  const fail = (field: string, message: string): void => context.addIssue({ code: 'custom', path: [field], message });
  const partNames = parts.flatMap((part) => part.name ?? []);
  const duplicatePart = findDuplicate(partNames);
  if (duplicatePart !== undefined) fail('parts', `two are named ${duplicatePart}`);
  const unknown = sameSubtree.flat().find((member) => !partNames.includes(member));
  if (unknown !== undefined) fail('sameSubtree', `no part is named ${unknown}${didYouMean(unknown, partNames)}`);
  const duplicateGroup = findDuplicate(groups.map((group) => group.name));
  if (duplicateGroup !== undefined) fail('groups', `${duplicateGroup} is listed twice`);
}

/** The number of provider choices for one instance: one for each class in `resources`, and `count` for each part. */
export function unitsOf({ resources = {}, parts = [] }: Definition): number {
  return parts.reduce((sum, { count = 1 }) => sum + count, Object.keys(resources).length);
}

function checkSizes(definition: Definition, context: z.RefinementCtx): void {
  const { parts = [], spec, hints } = definition;
  const checkLimit = (what: string, size: number, limit: number): void => {
    if (size > limit)
      context.addIssue({ code: 'custom', ...tooLarge(`${what} come to ${size}; the limit is ${limit}`) });
  };
  let [named, preferred] = [countNames(definition.aggregates), 0];
  for (const { capabilities } of [definition, ...parts]) {
    named += countNames(capabilities) + (capabilities?.prefer?.length ?? 0);
    preferred += capabilities?.prefer?.length ?? 0;
  }
  if (maxJsonBytes(spec) + maxJsonBytes(hints) > LIMITS.payloadBytes)
    checkLimit('the bytes of spec and hints', jsonBytes(spec) + jsonBytes(hints), LIMITS.payloadBytes);
  checkLimit('the classes in resources and the counts of the parts', unitsOf(definition), LIMITS.units);
  checkLimit('the named capabilities and aggregates', named, LIMITS.selectorNames);
  checkLimit('the preferred capabilities', preferred, LIMITS.preferences);
}

function countNames({ require = [], forbid = [], anyOf = [] }: Selector = {}): number {
  return anyOf.reduce((count, { length }) => count + length, require.length + forbid.length);
}

const DEFINITION_KEYS = Object.keys(storedDefinitionFields);
const DEFAULTS: Readonly<Record<string, unknown>> = {
  count: 1,
  isolate: false,
  gang: false,
  priority: 0,
  preemptible: true,
  movable: true,
  level: 'host',
  max: 1,
  soft: false,
};

/** Extracts the definition from a message and drops its default values, so that equivalent definitions are equal. */
export function definitionOf(message: Definition): Definition {
  const definition = withoutDefaults(message, DEFINITION_KEYS);
  if (message.spec !== undefined) definition.spec = message.spec;
  return definition;
}

function withoutDefaults<Fields extends object>(fields: Fields, keys = Object.keys(fields)): Fields {
  const kept: Record<string, unknown> = {};
  for (const key of keys) {
    const value = normalize(key, fields[key as keyof Fields]);
    if (!isEmpty(value) && value !== DEFAULTS[key]) kept[key] = value;
  }
  return kept as Fields;
}

function normalize(key: string, value: unknown): unknown {
  if (value === undefined) return undefined;
  if (key === 'parts' || key === 'groups') return (value as object[]).map((item) => withoutDefaults(item));
  if (key === 'capabilities' || key === 'aggregates' || key === 'hosts') return withoutDefaults(value as object);
  return value;
}

function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return value === undefined || (isObject(value) && Object.keys(value).length === 0);
}
