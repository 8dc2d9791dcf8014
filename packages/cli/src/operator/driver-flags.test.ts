import { expect, test } from 'vitest';
import { type DriverOptions, withDriver } from './driver-flags.ts';

test('a command joins the spec and the required capabilities', () => {
  expect(withDriver({ spec: { env: {} }, require: ['a:b'] }, ['sleep', '1'])).toMatchObject({
    spec: { env: {}, command: ['sleep', '1'] },
    require: ['a:b', 'driver:process'],
  });
});

test('only a command without any amount gets 1 VCPU', () => {
  const given: DriverOptions[] = [{}, { cpus: 4 }, { memory: 512 }, { gpus: 1 }];
  expect(given.map((options) => withDriver(options, ['true']).cpus)).toEqual([1, 4, undefined, undefined]);
  expect(withDriver({ image: 'debian' }, []).cpus).toBeUndefined();
});

test.for<[DriverOptions, string[], RegExp]>([
  [{ spec: [] }, ['true'], /must be a JSON object/],
  [{ spec: null, image: 'a' }, [], /must be a JSON object/],
  [{ spec: { command: [] } }, ['true'], /already has "command"/],
  [{ spec: { image: 'a' }, image: 'b' }, [], /already has "image"/],
  [{ network: 'lan' }, ['true'], /takes no command/],
])('%j with the command %j is refused', ([options, command, cause]) => {
  expect(() => withDriver(options, command)).toThrow(cause);
});
