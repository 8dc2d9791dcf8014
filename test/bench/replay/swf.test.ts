import { expect, test } from 'vitest';
import { parseMachines, parseSwf } from './swf.ts';

const PLAIN = '7 100 5 60 4 -1 -1 8 3600 2048 1 12 1 -1 1 -1 -1 -1';
const RECORD = { id: '7', submit: 100, runTime: 60, processors: 8, limit: 3600, memory: 2048, status: 1, user: '12' };

test.each([
  ['spaces', PLAIN],
  ['tabs and indentation', `  ${PLAIN.replaceAll(' ', '\t')}\t`],
  ['a byte order mark, comments, blank lines and CRLF', `\uFEFF; Version: 2.2\r\n\r\n;\r\n${PLAIN}\r\n \r\n`],
  ['decimals', PLAIN.replace(' 60 ', ' 60.00 ')],
])('a line is read with %s', (_, text) => {
  expect(parseSwf(text, 'log').records).toEqual([{ ...RECORD, isExtended: false }]);
});

test('the allocated processors stand in for unknown requested ones', () => {
  expect(parseSwf(PLAIN.replace(' 8 ', ' -1 '), 'log').records[0].processors).toBe(4);
});

test.each([
  ['2:ppn=4', 2],
  ['2:x86_64:ppn=4:brno#excl', 2],
  ['1:ppn=2+3:ppn=2', undefined],
  ['node7.example:ppn=8', undefined],
])('the extension %s asks for %s nodes', (extension, nodes) => {
  expect(parseSwf(`${PLAIN} {1,2} queue ${extension}`, 'log').records).toEqual([
    { ...RECORD, isExtended: true, nodes },
  ]);
});

test.each([
  ['; MaxNodes: 3\n; MaxProcs: 8', [3, 3, 2]],
  ['\uFEFF;MaxProcs:\t8 (6 + 2)', [8]],
  ['; MaxNodes: 2\n; MaxProcs: -1', [1, 1]],
  ['; Note: no MaxNodes: 2', undefined],
])('the header %j gives nodes of %j CPUs', (header, cpus) => {
  expect(parseSwf(`${header}\n${PLAIN}`, 'log').nodes?.map((node) => node.cpus)).toEqual(cpus);
});

test.each([
  ['1,2,3', 'log, line 2: expected 18 fields with spaces between them, but found 1'],
  [PLAIN.replace(' 60 ', ' 1,5 '), 'log, line 2: field 4 (run time) must be a number, but is "1,5"'],
  [PLAIN.replace(' 8 ', ' 1.5 '), 'field 8 (requested processors) must be a whole number'],
])('the error for %s names the line and the cause', (line, message) => {
  expect(() => parseSwf(`; header\n${line}`, 'log')).toThrow(message);
});

test('a machines file gives every node, with its memory if that is known', () => {
  expect(parseMachines('; id name\n0\tbig\t2\t80\t1\t4096\r\n1 small 1 12 1\n', 'fleet')).toEqual([
    { cpus: 80, memoryMb: 4 },
    { cpus: 80, memoryMb: 4 },
    { cpus: 12, memoryMb: 0 },
  ]);
  expect(() => parseMachines('0 big 2 0 1 4096', 'fleet')).toThrow('field 4 (CPUs a node) must be at least 1');
  expect(() => parseMachines('\n', 'fleet')).toThrow('fleet lists no machines');
});
