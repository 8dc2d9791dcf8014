// JSON that keeps every digit of the integers in a `spec` or `hints`: those beyond 2^53 are bigints in memory. Every
// other number is a double. Node 20 has neither `JSON.rawJSON` nor the source text in a reviver.
import { configure } from 'safe-stable-stringify';

/** The shortest integer that a double can't hold has 16 digits. Written out, they let V8 skip ahead in the text. */
const LONG_NUMBER = new RegExp(`${'\\d'.repeat(16)}(?<=(?:^|[\\s,:[-])\\d{16})`);
const STRING_OR_LONG_INTEGER = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.e+-])-?\d{16,}(?![\d.e])/gi;

const inKeyOrder = configure({});
const inGivenOrder = configure({ deterministic: false, circularValue: TypeError });

type Container = Record<string, unknown>;

/** Like `JSON.parse`. Pass `isPayload` if the whole text is a `spec` or `hints`. */
export function parseJson<Value = unknown>(text: string, isPayload = false): Value {
  const root = { value: JSON.parse(text) };
  if (!LONG_NUMBER.test(text)) return root.value;
  // The same text with its long integers in quotes has the same structure, and their digits where the first has
  // rounded numbers.
  const quoted = text.replace(STRING_OR_LONG_INTEGER, (token) => (token.startsWith('"') ? token : `"${token}"`));
  const stack: Array<[Container, Container, boolean]> = [[root, { value: JSON.parse(quoted) }, isPayload]];
  for (const [rounded, exact, isInPayload] of stack) {
    // The entries of an array of millions of numbers would take a gigabyte.
    for (const key of Array.isArray(rounded) ? rounded.keys() : Object.keys(rounded)) {
      // An aggregate's metadata may have any key.
      if (key === 'metadata' && !isInPayload) continue;
      const keepsDigits = isInPayload || key === 'spec' || key === 'hints';
      const [value, digits] = [rounded[key], exact[key]];
      if (typeof value === 'object' && value !== null)
        stack.push([value as Container, digits as Container, keepsDigits]);
      else if (keepsDigits && digits !== value && !Number.isSafeInteger(value)) rounded[key] = BigInt(digits as string);
    }
  }
  return root.value;
}

/** Like `JSON.stringify`, but writes a bigint as a number. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    // This is several times faster, and throws on a bigint.
    return JSON.stringify(value, undefined, indent);
  } catch {
    return inGivenOrder(value, undefined, indent) as string;
  }
}

/** JSON with sorted keys: equal data gives equal text. */
export function canonicalJson(value: unknown): string {
  return inKeyOrder(value) ?? '';
}

export function jsonBytes(value: unknown): number {
  return value === undefined ? 0 : Buffer.byteLength(stringifyJson(value));
}

/** A control character is escaped in 6 bytes, and no double takes more than 25. */
const [MAX_CHARACTER_BYTES, MAX_NUMBER_BYTES] = [6, 25];

/** An upper bound of `jsonBytes` that is several times cheaper, so that most checks of a size write nothing. */
export function maxJsonBytes(value: unknown): number {
  if (typeof value === 'string') return MAX_CHARACTER_BYTES * value.length + '""'.length;
  if (typeof value === 'bigint') return Number.POSITIVE_INFINITY;
  if (typeof value !== 'object' || value === null) return MAX_NUMBER_BYTES;
  let bytes = '{}'.length;
  if (Array.isArray(value)) for (const item of value) bytes += maxJsonBytes(item) + ','.length;
  else for (const key in value) bytes += maxJsonBytes(key) + maxJsonBytes((value as Container)[key]) + ':,'.length;
  return bytes;
}
