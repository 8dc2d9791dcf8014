import { providerUid } from '@berth/api/instance-uid';
import { importPlacement } from '@berth/openstack';
import { expect } from 'vitest';
import { MockPlacement, TOKEN } from '../../packages/openstack/src/import/mock-placement.fixture.ts';
import { startPlacementApi } from './placement-api.fixture.ts';

export const [CN1, CN2, CN3, GPU, POOL, STORAGE] = ['cn1', 'cn2', 'cn3', 'gpu', 'pool', 'storage'].map(providerUid);
export const [VM, WIDE, VOLUME] = ['vm', 'wide', 'volume'].map(providerUid);

/** cn2 is disabled and over capacity, and has an allocation that its units no longer admit. */
export function mockSite(): MockPlacement {
  const site = new MockPlacement(
    [
      { uuid: CN1, name: 'cn1', generation: 40, inventories: { VCPU: { total: 8 } }, aggregates: [STORAGE] },
      {
        uuid: GPU,
        name: 'gpu',
        parent: CN1,
        inventories: { CUSTOM_GPU: { total: 2 }, VGPU: { total: 1, allocation_ratio: 0 } },
        traits: ['CUSTOM_FAST', 'HW_FROM_A_LATER_RELEASE'],
      },
      {
        uuid: CN2,
        name: 'cn2',
        generation: 7,
        inventories: { VCPU: { total: 2, step_size: 2 } },
        traits: ['COMPUTE_STATUS_DISABLED'],
      },
      { uuid: CN3, name: 'cn3', generation: 0 },
      {
        uuid: POOL,
        name: 'pool',
        inventories: { DISK_GB: { total: 100 } },
        traits: ['MISC_SHARES_VIA_AGGREGATE'],
        aggregates: [STORAGE],
      },
    ],
    [
      { uuid: VM, generation: 3, type: 'INSTANCE', holds: { [CN1]: { VCPU: 2 }, [POOL]: { DISK_GB: 10 } } },
      { uuid: WIDE, project: 'globex', holds: { [GPU]: { CUSTOM_GPU: 1 }, [CN2]: { VCPU: 3 } } },
      { uuid: VOLUME, type: 'SHARE', holds: { [POOL]: { DISK_GB: 5 } } },
    ],
  );
  site.classes = ['VCPU', 'CUSTOM_UNUSED'];
  site.traits = ['HW_CPU_X86_AVX2', 'CUSTOM_UNUSED'];
  return site;
}

/** A cell with the Placement API, as a source or a target of a copy. */
export async function startSite() {
  const cell = await startPlacementApi();
  return { ...cell, endpoint: { url: cell.placementUrl as string, token: 'admin' } };
}

export async function importedSite(site = mockSite()) {
  const cell = await startSite();
  const { messages, notes } = await importPlacement({ url: await site.listen(), token: TOKEN });
  expect(notes).toEqual([]);
  for (const message of messages) expect(await cell.cluster.sendOne(message)).toMatchObject({ status: 'applied' });
  return { ...cell, messages };
}
