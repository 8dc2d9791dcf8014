import { isObject, isSized, LIMITS, quote, readSize, type SizedClass } from '@berth/api';

type Convert = (resourceClass: SizedClass, amount: unknown) => unknown;

/** Turns sizes such as 256G into amounts. One that can't be read stays text, which makes its message invalid. */
export function withSizesRead(message: unknown, onProblem?: (problem: string) => void): unknown {
  return mapSizes(message, (resourceClass, amount) => {
    const isSize = typeof amount === 'string' && /\D/.test(amount);
    const size = isSize ? readSize(resourceClass, amount, { roundsDown: true }) : undefined;
    if (typeof size === 'object') onProblem?.(`${resourceClass}: ${quote(String(amount))} ${size.problem}`);
    return typeof size === 'number' ? size : amount;
  });
}

/** Converts each amount of memory or disk in an inventory, a quota or a limit. */
export function mapSizes(message: unknown, convert: Convert): unknown {
  if (!isObject(message) || (message.type !== 'provider.inventory' && message.type !== 'tenant.set')) return message;
  const inAmounts = (name: string, amount: unknown): unknown => {
    const resourceClass = name.toUpperCase();
    if (!isSized(resourceClass)) return amount;
    if (!isObject(amount)) return convert(resourceClass, amount);
    return mapValues(amount, (field, value) => (field === 'allocationRatio' ? value : convert(resourceClass, value)));
  };
  const inNode = (node: unknown, depth: number): unknown =>
    mapValues(node, (field, value) => {
      if (field === 'children' && Array.isArray(value) && depth > 1)
        return value.map((each) => inNode(each, depth - 1));
      return field === 'inventory' || field === 'quota' || field === 'limit' ? mapValues(value, inAmounts) : value;
    });
  return inNode(message, LIMITS.treeLevels);
}

function mapValues(value: unknown, map: (key: string, inner: unknown) => unknown): unknown {
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, map(key, inner)]))
    : value;
}
