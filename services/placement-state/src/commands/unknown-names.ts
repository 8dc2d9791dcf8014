// A setting may name what hosts will have later, so a name that none has now gets only a warning. An empty cell gets none.
import { didYouMean } from '@berth/api';
import { capacityOf, type Fleet } from '@berth/state';

const MAX_WARNINGS = 10;

export function warningsAboutClasses(classes: readonly string[], fleet: Fleet): string[] {
  if (classes.length === 0) return [];
  const known = new Set(capacityOf(fleet, false).keys());
  if (known.size === 0) return [];
  return warningsAbout(classes, known, (name) => `no provider has the class ${name}`);
}

export function warningsAboutLevels(levels: readonly string[], effect: string, { hosts }: Fleet): string[] {
  if (levels.length === 0 || hosts.size === 0) return [];
  const known = new Set<string>();
  for (const { topology } of hosts.values()) for (const key of topology.keys()) known.add(key);
  return warningsAbout(levels, known, (level) => `no host has the topology key ${level}, so ${effect}`);
}

function warningsAbout(names: readonly string[], known: Set<string>, describe: (name: string) => string): string[] {
  const unknown = [...new Set(names)].filter((name) => !known.has(name));
  return unknown.slice(0, MAX_WARNINGS).map((name) => describe(name) + didYouMean(name, known));
}
