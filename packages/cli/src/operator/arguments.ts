import { DURATION, isName, isSized, parseJson, readSize, type SizedClass } from '@berth/api';
import { InvalidArgumentError, Option } from 'commander';

const DECIMAL = /^\d*\.?\d+$/;

export type Pair<Value = string> = readonly [key: string, value: Value];
type Parser<Value> = (text: string) => Value;

export function parseName(text: string): string {
  if (isName(text)) return text;
  throw new InvalidArgumentError('It must be 1 to 255 characters, with no control characters.');
}

/** For a command that names a workload. */
export function tenantOption(): Option {
  return new Option('--tenant <name>', 'whose it is, if several tenants have that name').argParser(parseName);
}

export function parseInteger(text: string): number {
  if (/^-?\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

export function parseAmount(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 0.');
}

export function parseCount(text: string): number {
  if (parseAmount(text) === 0) throw new InvalidArgumentError('It must be at least 1.');
  return parseAmount(text);
}

export function parseDecimal(text: string): number {
  if (DECIMAL.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a number from 0.');
}

export function parsePositive(text: string): number {
  if (DECIMAL.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0.');
}

export function sizeParserFor(resourceClass: SizedClass): Parser<number> {
  return (text) => {
    const size = readSize(resourceClass, text);
    if (typeof size === 'number') return size;
    throw new InvalidArgumentError(`It ${size.problem}.`);
  };
}

/** Reads CLASS=AMOUNT. A class that measures bytes also takes a size. */
export function parseResource(text: string): Pair<number> {
  const [name, amount] = pairOf(String)(text);
  const resourceClass = name.toUpperCase();
  return [
    resourceClass,
    (isSized(resourceClass) && /\D/.test(amount) ? sizeParserFor(resourceClass) : parseAmount)(amount),
  ];
}

export function parseSeconds(text: string): number {
  const seconds = DURATION.read(text);
  if (seconds === undefined) throw new InvalidArgumentError(`It must be ${DURATION.expected}.`);
  return seconds;
}

export function parseSpec(text: string): unknown {
  try {
    return parseJson(text, true);
  } catch {
    throw new InvalidArgumentError('It must be JSON, such as \'{"image": "debian-13"}\'.');
  }
}

export function pairOf<Value>(value: Parser<Value>): Parser<Pair<Value>> {
  return (text) => {
    const equals = text.indexOf('=');
    if (equals < 1) throw new InvalidArgumentError('It must be NAME=VALUE.');
    return [text.slice(0, equals), value(text.slice(equals + 1))];
  };
}

export function repeated<Item>(item: Parser<Item>): (text: string, previous?: Item[]) => Item[] {
  return (text, previous = []) => [...previous, item(text)];
}

/** Returns a parser for a flag that may be repeated, or given several comma-separated values. */
export function listOf<Item>(item: Parser<Item>): (text: string, previous?: Item[]) => Item[] {
  return (text, previous = []) => {
    const items = text
      .split(',')
      .map((each) => each.trim())
      .filter(Boolean);
    // Otherwise an empty shell variable after --only would mean "any host".
    if (items.length === 0) throw new InvalidArgumentError('It must not be empty.');
    return [...previous, ...items.map(item)];
  };
}

export const parseNames = listOf(parseName);

export function parseNamesOrNone(text: string, previous: string[] = []): string[] {
  return text === '' ? previous : parseNames(text, previous);
}

export function oneOf<Choice extends string>(choices: readonly Choice[]): Parser<Choice> {
  return (text) => {
    const choice = choices.find((each) => each === text);
    if (choice) return choice;
    throw new InvalidArgumentError(`It must be one of ${choices.join(', ')}.`);
  };
}
