import { writeFile } from 'node:fs/promises';
import { expect, it, vi } from 'vitest';
import { temporaryFolder } from '../system/system.fixture.ts';
import { followEvents } from './events.ts';

it('connects again after a minute without an event, at which virsh exits with 1', async () => {
  const [folder, enough] = [await temporaryFolder(), new AbortController()];
  await writeFile(`${folder}/virsh`, '#!/bin/sh\necho qemu:///system; exit 1', { mode: 0o755 });
  vi.stubEnv('PATH', folder);
  let connections = 0;
  await followEvents('qemu:///system', () => ++connections === 2 && enough.abort(), enough.signal);
  expect(connections).toBe(2);
});
