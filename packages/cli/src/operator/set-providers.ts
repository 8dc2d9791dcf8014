import { type CommandOf, jsonBytes, LIMITS, type Result } from '@berth/api';
import type { Berth, CallOptions } from '@berth/client/library';
import type { JsonOption } from '../output/terminal.ts';
import { showResult } from './output.ts';

/** This leaves room in a message for its other fields. */
const MAX_NAMES_BYTES = LIMITS.messageBytes / 2;

export type ProviderFields = Omit<CommandOf<'provider.set'>, 'type' | 'provider' | 'providers'>;

/**
 * The commands that set the providers, so that no instance is placed on one of them while another is being emptied.
 * That takes one command or, for more than fit in one, first disabling the rest.
 */
export function commandsToSet(providers: readonly string[], fields: ProviderFields): Array<CommandOf<'provider.set'>> {
  const lists = split(providers);
  const commandsFor = (some: string[][], own: ProviderFields): Array<CommandOf<'provider.set'>> =>
    some.map((list) => ({
      type: 'provider.set',
      ...(list.length === 1 ? { provider: list[0] } : { providers: list }),
      ...own,
    }));
  const isEmptying = fields.status === 'draining' || fields.status === 'fenced';
  return [...commandsFor(isEmptying ? lists.slice(1) : [], { status: 'disabled' }), ...commandsFor(lists, fields)];
}

function split(names: readonly string[]): string[][] {
  if (names.length <= LIMITS.providers && jsonBytes(names) <= MAX_NAMES_BYTES) return [[...names]];
  const half = Math.ceil(names.length / 2);
  return [...split(names.slice(0, half)), ...split(names.slice(half))];
}

/** Returns the last result. It stops at the first that is not `applied`. */
export async function setProviders(
  berth: Berth,
  providers: readonly string[],
  fields: ProviderFields,
  options?: CallOptions,
): Promise<Result> {
  const results: Result[] = [];
  for (const command of commandsToSet(providers, fields)) {
    results.unshift(await berth.command(command, options));
    if (results[0]?.status !== 'applied') break;
  }
  return results[0] as Result;
}

/** Prints a line for each provider that a command changed, and any warnings or refusal once. */
export function showResultForEach(result: Result, providers: readonly string[], options: JsonOption): void {
  if (result.status !== 'applied') showResult(result, options);
  else
    for (const [index, provider] of providers.entries())
      showResult(
        { ...result, provider, warnings: index === providers.length - 1 ? result.warnings : undefined },
        options,
      );
}
