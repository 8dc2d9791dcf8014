import { expect, test } from 'vitest';
import { parseMessages } from './message-file.ts';

const read = (text: string): unknown[] => parseMessages(text, 'f').map(({ value, where }) => [value, where]);

test.for<[string, string, number, number]>([
  ['a YAML list', '# two\n- {a: 1}\n\n- b: 2\n', 2, 4],
  ['a JSON list', '[\n\t{"a": 1},\n\t{"b": 2}\n]', 2, 3],
  ['a JSON list on one line', '[{"a":1},{"b":2}]', 1, 1],
  ['JSON Lines', '# two\n{"a":1}\n\n{"b":2}', 2, 4],
  ['JSON Lines with CRLF', '{"a":1}\r\n\r\n{"b":2}\r\n', 1, 3],
  ['JSON Lines with CR', '{"a":1}\r\r{"b":2}\r', 1, 3],
  ['a YAML list with CR', '# two\r- {a: 1}\r\r- b: 2\r', 2, 4],
  ['several YAML documents', '---\n- a: 1\n---\n---\nb: 2\n', 2, 5],
  ['YAML documents that are JSON', '{"a":1}\n---\n{"b":2}\n', 1, 3],
])('%s yields each message with its line number', ([, text, first, second]) => {
  expect(read(text)).toEqual([
    [{ a: 1 }, `f:${first}`],
    [{ b: 2 }, `f:${second}`],
  ]);
});

test.for(['a: 1', '{a: 1}', '{\n  "a": 1\n}'])('%j is a single message', (text) => {
  expect(read(text)).toEqual([[{ a: 1 }, 'f:1']]);
});

test.for(['', '\n \n', '# nothing', '[]', '---\n'])('%j holds no messages', (text) => {
  expect(read(text)).toEqual([]);
});

test.for<[string, string, RegExp]>([
  ['a broken JSON line', '{"a":1}\n{"b":\n{"c":3}', /^f:2: /],
  ['a broken first JSON line', '{"a":1\n{"b":2}', /^f:1: /],
  ['a repeated key', '- a: 1\n- a: 1\n  a: 2', /^f:3: .*unique/],
  ['an alias without an anchor', '- a: 1\n- a: *b', /^f:2: \*b/],
  ['an unknown tag', '- a: 1\n- a: !secret b', /^f:2: /],
  ['a tab indent', '- type: boot\n\tworkload: a', /^f:2: .*indented with a tab/],
  ['a tab indent under a key', 'resources:\n\tVCPU: 1', /^f:2: .*indented with a tab/],
  ['a tab after spaces', '- a:\n  \tb: 1\n  \tc: 2', /^f:2: .*indented with a tab/],
  ['a comment above JSON', '// hosts\n[{"a": 1}]', /^f:1: JSON has no \/\/ comments/],
  ['a comment in a JSON list', '[\n\t/* one */\n\t{"a": 1}\n]', /^f:2: JSON has no \/\* comments/],
  ['a comment in a JSON object', '{\n"a": 1,\n// b\n"c": 2\n}', /^f:3: JSON has no \/\/ comments/],
  ['a comment after a JSON value', '{"a": 1 // one\n}', /^f:1: JSON has no \/\/ comments/],
  ['a comment below one with #', '# note\n[{"a": 1}\n// c\n]', /^f:3: JSON has no \/\/ comments/],
  ['a comment in JSON Lines', '{"a":1}\n// two\n{"b":2}', /^f:2: JSON has no \/\/ comments/],
  ['such a comment in YAML', '- a: 1\n// two\n- b: 2', /^f:2: a comment must start with #/],
  ['a code fence', '```yaml\n- a: 1\n```', /^f:1: .*code fence/],
  ['a no-break space', '- a:\u00a01\n  b: 2', /^f:1: .*no-break space/],
  ['prose', '\nhello there', /^f:2: expected a list/],
])('%s is rejected with its line number', ([, text, message]) => {
  expect(() => read(text)).toThrow(message);
});

test('hundreds of messages may share an anchor', () => {
  expect(read(`- &host {a: 1}\n${'- {<<: *host, b: 2}\n'.repeat(300)}`).at(-1)).toEqual([{ a: 1, b: 2 }, 'f:301']);
});

test.for(['- {__proto__: {a: 1}}', '{"__proto__": {"a": 1}}'])('__proto__ is an ordinary key in %j', (text) => {
  expect(JSON.stringify(read(text))).toBe('[[{"__proto__":{"a":1}},"f:1"]]');
});

test('timestamps stay strings', () => {
  expect(read('{at: 2026-01-01T00:00:00Z}')).toEqual([[{ at: '2026-01-01T00:00:00Z' }, 'f:1']]);
});

test.for(['spec: [9007199254740993, 1]', '{"spec": [9007199254740993, 1]}', '[\n{"spec": [9007199254740993, 1]}]'])(
  'a long integer keeps its digits in %j',
  (text) => {
    expect(parseMessages(text, 'f')[0].value).toEqual({ spec: [9007199254740993n, 1] });
  },
);

test.for([
  '{"a": "x // y /* \\" //"} # see //',
  '{"a": http://x/*, b: \'//\'}',
  'a: //server/share',
  '{"a": {cmd: ls /*.txt}}',
])('the slashes in %j are no comment', (text) => {
  expect(read(text)).toHaveLength(1);
});
