// The query parameters that the list of providers and the allocation candidates have in common.
import type { Selector } from '@berth/api';
import { matchesSelector, type Provider } from '@berth/state';
import type { PlacementModel } from '../model/placement-model.ts';
import { hasTrait } from '../model/traits.ts';
import { isUuid } from '../model/uuids.ts';
import { badRequest } from './errors.ts';

const BAD_QUERY = 'Invalid query string parameters:';
const BAD_RESOURCES =
  'Badly formed resources parameter. Expected resources query string parameter in form: ' +
  '?resources=VCPU:2,MEMORY_MB:1024.';
const ANY_TRAITS = "The format 'in:HW_CPU_X86_VMX,CUSTOM_MAGIC'";

/** A set of names must hold one from each list in `anyOf`, and none in `forbid`. */
export type Condition = Required<Pick<Selector, 'anyOf' | 'forbid'>>;

/** Reads `VCPU:2,DISK_GB:10`. */
export function parseResources(text: string): Map<string, number> {
  if (text.trim() === '') throw badRequest(`${BAD_RESOURCES} Got: empty string.`);
  const amounts = new Map<string, number>();
  for (const entry of text.split(',')) {
    const [name = '', digits, surplus] = entry.split(':');
    if (digits === undefined || surplus !== undefined) throw badRequest(`${BAD_RESOURCES} Got: ${entry}.`);
    if (!/^\s*[+-]?\d+\s*$/.test(digits))
      throw badRequest(`Requested resource ${name} expected positive integer amount. Got: ${digits}.`);
    if (Number(digits) < 1)
      throw badRequest(`Requested resource ${name} requires amount >= 1. Got: ${Number(digits)}.`);
    amounts.set(name, Number(digits));
  }
  return amounts;
}

/** Reads the values of `required`: `A,!B` or `in:A,B`. Before 1.39 only the last value counts. */
export function parseTraits(values: readonly string[], version: number): Condition {
  const condition: Condition = { anyOf: [], forbid: [] };
  for (const value of version >= 39 ? values : values.slice(-1)) {
    const isChoice = value.startsWith('in:');
    const names = (isChoice ? value.slice('in:'.length) : value).split(',').map((name) => name.trim());
    const forbidden = names.filter((name) => name.startsWith('!')).map((name) => name.replace(/^!+/, ''));
    if (isChoice && version < 39)
      throw badRequest(`${BAD_QUERY} ${ANY_TRAITS} only supported since microversion 1.39. Got: ${value}`);
    const form = `${isChoice ? 'in:' : ''}HW_CPU_X86_VMX,${!isChoice && version >= 22 ? '!' : ''}CUSTOM_MAGIC`;
    const expected = `${BAD_QUERY} Expected 'required' parameter value of the form: ${form}.`;
    if ([...names, ...forbidden].includes('')) throw badRequest(`${expected} Got an empty trait in: ${value}`);
    if (forbidden.length > 0 && isChoice)
      throw badRequest(`${BAD_QUERY} ${ANY_TRAITS} does not support forbidden traits. Got: ${value}`);
    if (forbidden.length > 0 && version < 22) throw badRequest(`${expected} Got: ${value}`);
    condition.anyOf.push(...(isChoice ? [names] : names.filter((name) => !name.startsWith('!')).map((name) => [name])));
    condition.forbid.push(...forbidden);
  }
  return condition;
}

/** Reads the parameter `member_of`, or one with a suffix: `A`, `in:A,B`, `!A` or `!in:A,B`. */
export function parseAggregates(query: URLSearchParams, key: string, version: number): Condition {
  const values = query.getAll(key);
  if (values.length > 1 && version < 24) throw badRequest(`Multiple ${key} parameters are not supported`);
  const condition: Condition = { anyOf: [], forbid: [] };
  for (const value of values) {
    const [, isForbidden, isList, rest = ''] = /^(!?)(in:)?(.*)$/s.exec(value) ?? [];
    const uuids = rest.split(',');
    if (uuids.length > 1 && !isList)
      throw badRequest(
        "Multiple values for 'member_of' must be prefixed with the 'in:' or '!in:' keyword using the valid " +
          `microversion. Got: ${value}`,
      );
    const invalid = uuids.find((each) => !isUuid(each));
    if (invalid !== undefined)
      throw badRequest(`${BAD_QUERY} Expected 'member_of' parameter to contain valid UUID(s). Got: ${invalid}`);
    if (isForbidden && version < 32)
      throw badRequest(`Forbidden ${key} parameters are not supported in the specified microversion`);
    if (isForbidden) condition.forbid.push(...uuids);
    else condition.anyOf.push(uuids);
  }
  return condition;
}

export function hasTraits(provider: Provider, traits: Condition): boolean {
  return isEmpty(traits) || matchesSelector(traits, (trait) => hasTrait(provider, trait));
}

export function isMember(provider: Provider, aggregates: Condition): boolean {
  return isEmpty(aggregates) || matchesSelector(aggregates, (name) => isIn(provider, name));
}

function isEmpty({ anyOf, forbid }: Condition): boolean {
  return anyOf.length + forbid.length === 0;
}

export function isIn({ aggregates }: Provider, aggregate: string): boolean {
  return aggregates.some(({ name }) => name === aggregate);
}

/** The error's text starts with `heading`. */
export function requireClasses(names: Iterable<string>, model: PlacementModel, heading: string): void {
  for (const name of names) if (!model.hasClass(name)) throw badRequest(`${heading}: No such resource class ${name}.`);
}

export function requireTraits({ anyOf, forbid }: Condition, model: PlacementModel, heading: string): void {
  const unknown = [...anyOf.flat(), ...forbid].find((name) => !model.hasTrait(name));
  if (unknown !== undefined) throw badRequest(`${heading}: No such trait(s): ${unknown}.`);
}
