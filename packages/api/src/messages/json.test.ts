import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson, jsonBytes, maxJsonBytes, parseJson, stringifyJson } from './json.ts';

test.each([
  '{"spec":9007199254740993}',
  '{"hints":[-9007199254740993,9007199254740991,0.1234567890123456,1e+21]}',
  '{"boots":[{"spec":{"__proto__":18446744073709551615,"metadata":{"n":12345678901234567890123}}}]}',
  '{"spec":{"text":"a \\" 12345678901234567890 \\\\","n":12345678901234567890}}',
])('%s keeps its digits', (text) => {
  expect(stringifyJson(parseJson(text))).toBe(text);
});

test('only a spec and hints hold bigints', () => {
  const big = '100000000000000000000';
  const text = `{"total": ${big}, "metadata": {"spec": ${big}}, "spec": [${big}, 1000000000000000]}`;
  expect(parseJson(text)).toEqual({ total: 1e20, metadata: { spec: 1e20 }, spec: [10n ** 20n, 1e15] });
  expect(parseJson(big, true)).toBe(10n ** 20n);
});

test('integers that round to one double are told apart', () => {
  expect(canonicalJson(parseJson('{"spec":9007199254740993}'))).not.toBe(canonicalJson({ spec: 2 ** 53 }));
});

test('any spec is written as it was read', () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.bigInt(), (json, integer) => {
      const text = `{"spec":[${JSON.stringify(json)},${integer}]}`;
      expect(stringifyJson(parseJson(text))).toBe(text);
    }),
    { seed: 1 },
  );
});

test('maxJsonBytes is never below jsonBytes', () => {
  const values = fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), fc.double(), fc.bigInt());
  const property = fc.property(values, (value) => maxJsonBytes(value) >= jsonBytes(value));
  fc.assert(property, { seed: 1, numRuns: 500, examples: [[-0.0000012345678901234567], ['\u0000'], [{ '': [] }]] });
});
