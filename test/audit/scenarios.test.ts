import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { audit } from '@berth/audit';
import { readScenario, runScenario, startVirtualCluster } from '@berth/simulator';
import { expect, onTestFinished, test } from 'vitest';
import { NEVER_ABORTED } from '../../packages/transport/src/testing/records.fixture.ts';

const FOLDER = join(import.meta.dirname, '../scenarios');
const FILES = ['hardware', 'tenants', 'maintenance'].flatMap((kind) =>
  readdirSync(join(FOLDER, kind)).map((name) => join(kind, name)),
);

test.for(FILES)('the audit agrees with the cell after every result of %s', async (file) => {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  for await (const _ of runScenario(await readScenario([join(FOLDER, file)]), cluster)) {
    const { violations, view } = await audit(cluster.log, cluster.view, NEVER_ABORTED);
    expect(violations).toEqual([]);
    expect(view).not.toHaveProperty('skipped');
  }
});
