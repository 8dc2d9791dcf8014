import { cp, symlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { folderWith } from './berth.fixture.ts';

/** If a type had degraded to `any`, its `@ts-expect-error` would be unused, which is also an error. */
const PROGRAM = `
import { connect, type Result, type TenantDocument } from 'berth';
import type { Plugin } from 'berth/plugin';

const berth = await connect({ brokers: ['127.0.0.1:9092'], url: 'http://127.0.0.1:7420' });
const result: Result = await berth.boot({ workload: 'web', resources: { VCPU: 2 }, wait: true });
const host: string | undefined = result.placements?.[0]?.host;
await berth.command({ type: 'provider.set', provider: 'h1', status: 'draining' });
// @ts-expect-error
await berth.boot({ workload: 'web', resources: { VCPU: 'two' } });
// @ts-expect-error
await berth.command({ type: 'provider.set', provider: 'h1', status: 'asleep' });
// @ts-expect-error
if (result.status === 'done') console.log(host);
await berth.boot({ workload: 'ranks', resources: { VCPU: 2 }, gang: true, durationSeconds: 60, startAt: result.endsAt });
await berth.command({ type: 'tenant.set', tenant: 'ml', parent: null, quota: { VCPU: 8, DISK_GB: null } });
const tenant: TenantDocument = await berth.tenant('ml');
// @ts-expect-error
const borrowed: string | undefined = tenant.borrowed.VCPU;
for await (const { workload } of berth.waiting({ tenant: 'ml', retries: 0 })) await berth.workload(workload, { tenant: 'ml' });
for await (const { assignments } of berth.assignments('h1')) {
  // @ts-expect-error
  assignments[0]?.clam;
}

export default {
  costs: [{ name: 'old', ofHost: (host) => Number(host.root.capabilities.has('ops:old')) }],
  // @ts-expect-error
  constraints: [{ name: 'racked', admits: (host) => host.rack !== undefined }],
} satisfies Plugin;
`;

test('a strict program outside the repository gets the types of the client and of plugins', async () => {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: 'nodenext',
    target: 'es2023',
    types: ['node'],
  };
  const folder = await folderWith({
    'program.mts': PROGRAM,
    'tsconfig.json': JSON.stringify({ compilerOptions }),
  });
  const modules = join(folder, 'node_modules');
  for (const path of ['package.json', 'dist/types']) await cp(path, join(modules, 'berth', path), { recursive: true });
  for (const name of ['@types', 'zod', 'pino']) await symlink(resolve('node_modules', name), join(modules, name));
  const { stdout, exitCode } = await execa('tsc', ['-p', folder], { preferLocal: true, reject: false });
  expect({ stdout, exitCode }).toEqual({ stdout: '', exitCode: 0 });
});
