import { parseMessage } from '@berth/api';
import { expect, test } from 'vitest';
import { commandsToSet } from './set-providers.ts';

test('a drain of more hosts than fit in a command disables the later ones first', () => {
  const hosts = Array.from({ length: 15_000 }, (_, index) => `h${index}`);
  const commands = commandsToSet(hosts, { status: 'draining' });
  expect(commands.map(({ status }) => status)).toEqual(['disabled', 'draining', 'draining']);
  expect(commands.slice(1).flatMap(({ providers }) => providers)).toEqual(hosts);
  expect(commands.every((command) => parseMessage('commands', command).ok)).toBe(true);
});
