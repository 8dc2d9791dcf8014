import { test } from 'vitest';
import { HOST } from '../cli/berth.fixture.ts';
import { card, describeInBrowser, emptyCell, expectText, goTo, visit } from './browser.fixture.ts';

describeInBrowser("the dashboard's hosts in maintenance", () => {
  test('a conflict is shown with its command, and a status with its reason', async () => {
    const cell = await emptyCell();
    await cell.post(['m1', '<b>m2'].map((machineId) => ({ ...HOST, machineId })));
    await cell.post({ type: 'provider.set', provider: 'h1', status: 'disabled', reason: '<b>fan' });
    const page = await visit(cell.url);
    const command = "berth providers set --machine-id '<b>m2' h1";
    await expectText(card(page, 'Conflicts')).toContain(command);
    await goTo(page, 'Providers');
    await expectText(page.getByRole('table')).toContain('<b>fan');
    await page.getByRole('link', { name: 'h1' }).click();
    await expectText(card(page, 'Inventory')).toMatch(/reason <b>fan disabled by operator disabled since/i);
    await expectText(card(page, 'Conflicts')).toContain(command);
  });
});
