import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { localMachineIdentity } from './machine-id.ts';

const INSTALLATION = { 'etc/machine-id': '0123456789abcdef0123456789abcdef' };
const UUID = 'sys/class/dmi/id/product_uuid';

type Files = Record<string, string>;
type Port = readonly [device: string | undefined, files: Files];

const port = (device: string | undefined, address: string, more: Files = {}): Port => [
  device,
  { type: '1', addr_assign_type: '0', address, ...more },
];
const FIRST = port('pci/0000:03:00.0', 'aa:01', { 'device/index': '1' });

function identityOf(files: Files, ...ports: Port[]): ReturnType<typeof localMachineIdentity> {
  const root = mkdtempSync(join(tmpdir(), 'berth-identity-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const write = (folder: string, contents: Files): void => {
    for (const [name, content] of Object.entries(contents)) {
      mkdirSync(dirname(join(root, folder, name)), { recursive: true });
      writeFileSync(join(root, folder, name), `${content}\n`);
    }
  };
  write('', files);
  for (const [index, [device, contents]] of ports.entries()) {
    const folder = `sys/class/net/eth${index}`;
    write(folder, { mtu: '1500' });
    if (device) write(`sys/devices/${device}`, { uevent: '' });
    if (device) symlinkSync(join(root, 'sys/devices', device), join(root, folder, 'device'));
    write(folder, contents);
  }
  return localMachineIdentity(root);
}

test('the id is the same for root, with further adapters, and in a bond', async () => {
  const plain = await identityOf(INSTALLATION, FIRST);
  expect(plain).toEqual({ machineId: expect.stringMatching(/^[0-9a-f]{32}$/), tellsClonesApart: true });
  expect(plain.machineId).not.toBe(INSTALLATION['etc/machine-id']);
  expect(await identityOf({ ...INSTALLATION, [UUID]: 'u1' }, FIRST)).toEqual(plain);
  expect(await identityOf(INSTALLATION, port('pci/0000:01:00.0', '00:01'), FIRST)).toEqual(plain);
  const transient = [
    port(undefined, '00:02'),
    port('pci/0000:00:14.0/usb1/1-1', '00:03'),
    port('pci/0000:01:00.1', '00:04', { 'device/physfn': '' }),
    port('pci/0000:02:00.0', '00:05', { phy80211: '' }),
  ];
  const bonded = port('pci/0000:03:00.0', 'bb:bb', { addr_assign_type: '3', 'bonding_slave/perm_hwaddr': 'aa:01' });
  expect(await identityOf(INSTALLATION, ...transient, bonded)).toEqual(plain);
});

test('clones that share /etc/machine-id differ by their port, or else by their product UUID', async () => {
  const identities = await Promise.all([
    identityOf(INSTALLATION, FIRST),
    identityOf(INSTALLATION, port('pci/0000:03:00.0', 'aa:02')),
    identityOf({ ...INSTALLATION, [UUID]: 'u1' }),
    identityOf({ ...INSTALLATION, [UUID]: 'u2' }),
  ]);
  expect(new Set(identities.map(({ machineId }) => machineId)).size).toBe(4);
});

test('a container that sees no hardware says so, and without /etc/machine-id has no id', async () => {
  const virtual = port(undefined, '02:42');
  expect(await identityOf(INSTALLATION, virtual)).toEqual({ machineId: expect.any(String), tellsClonesApart: false });
  expect(await identityOf({}, virtual)).toEqual({ machineId: undefined, tellsClonesApart: false });
});
