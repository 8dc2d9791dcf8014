import { expect, test } from 'vitest';
import { HostCommand } from './host-command.ts';

test('a name is one argument whatever it holds, and part of one only if it is plain', () => {
  expect(new HostCommand(['patch', '{}', '{host}']).wordsFor('a; $(b)')).toEqual(['patch', 'a; $(b)', 'a; $(b)']);
  const ssh = new HostCommand(['ssh', 'root@{host}']);
  expect(ssh.wordsFor('h1.example')).toEqual(['ssh', 'root@h1.example']);
  expect(() => ssh.wordsFor('a;b')).toThrow('BERTH_PROVIDER');
  expect(() => new HostCommand(['ssh', '{host}']).wordsFor('-v')).toThrow('BERTH_PROVIDER');
});

test('a script gets only a plain name, and keeps its own variable', () => {
  const own = '$'.concat('{host}');
  const script = new HostCommand([`echo {host} ${own}`]);
  expect(script.wordsFor('h1')).toEqual(['sh', '-c', `echo h1 ${own}`]);
  expect(() => script.wordsFor('a; b')).toThrow('BERTH_PROVIDER');
  expect(() => new HostCommand(['sh', '-c', 'echo {}'])).toThrow('Write {host}');
});
