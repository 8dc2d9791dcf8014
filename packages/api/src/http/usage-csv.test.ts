import { expect, test } from 'vitest';
import { usageCsv } from './usage-csv.ts';

function cellOf(tenant: string): string | undefined {
  return usageCsv({ from: '', to: '', items: [{ tenant, class: 'VCPU', hours: 1 }] }).split(/\r\n|,/)[5];
}

test.for(['MARCH1', 'sept2', 'jan-2026', '1-Dec', '3pm', '2026-01-31T03:00Z', '1.5e-3', '12%', '#N/A', '@sum'])(
  'the name %s is marked as text',
  (name) => {
    expect(cellOf(name)).toBe(`'${name}`);
  },
);

test.for(['team1', 't1', 'e5', 'may', 'marketing2', '3d', 'am1'])('the name %s is written as it is', (name) => {
  expect(cellOf(name)).toBe(name);
});
