import { expect, test } from 'vitest';
import { HostCommand } from './host-command.ts';

test('a name is one argument whatever it holds, and part of one only if it is plain', () => {
  expect(new HostCommand(['patch', '{}', '{host}']).wordsFor('a; $(b)')).toEqual(['patch', 'a; $(b)', 'a; $(b)']);
  const ssh = new HostCommand(['ssh', 'root@{host}']);
  expect(ssh.wordsFor('h1.example')).toEqual(['ssh', 'root@h1.example']);
  expect(() => ssh.wordsFor('a;b')).toThrow('BERTH_PROVIDER');
  expect(() => new HostCommand(['ssh', '{host}']).wordsFor('-v')).toThrow('BERTH_PROVIDER');
});

test.for([['echo {host}'], ['sh', '-c', 'echo {}']])('no name is pasted into a script: %s', (words) => {
  expect(() => new HostCommand(words)).toThrow('is not pasted into a script');
});
