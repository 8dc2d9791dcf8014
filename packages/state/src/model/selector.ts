import { formatList, type Selector } from '@berth/api';

export function matchesSelector(selector: Selector | undefined, has: (name: string) => boolean): boolean {
  if (!selector) return true;
  return (
    (selector.require?.every(has) ?? true) &&
    !selector.forbid?.some(has) &&
    (selector.anyOf?.every((choices) => choices.some(has)) ?? true)
  );
}

/** The names that the selector requires or offers as choices, without the forbidden ones. */
export function requestedNames({ require = [], anyOf = [] }: Selector = {}): string[] {
  return [...require, ...anyOf.flat()];
}

/** Formats "a, (b or c) and no d". */
export function describeSelector({ require = [], anyOf = [], forbid = [] }: Selector = {}): string {
  const choices = anyOf.map((names) => (names.length > 1 ? `(${formatList(names, 'or')})` : formatList(names)));
  return formatList([...require, ...choices, ...forbid.map((name) => `no ${name}`)]);
}
