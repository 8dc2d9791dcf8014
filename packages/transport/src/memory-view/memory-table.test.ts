import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { MemoryTable } from './memory-table.ts';

it('lists in byte order whatever was set and deleted between listings', () => {
  const key = fc.string({ unit: fc.constantFrom('a', 'b', 'ö', '～', '🚢', '🚣'), maxLength: 2 });
  fc.assert(
    fc.property(fc.array(fc.tuple(key, fc.boolean()), { size: 'medium' }), (steps) => {
      const table = new MemoryTable();
      const present = new Set<string>();
      for (const [name, keep] of steps) {
        if (keep) table.set(name, name);
        else table.delete(name);
        present[keep ? 'add' : 'delete'](name);
        const expected = [...present].map((each) => Buffer.from(each)).sort(Buffer.compare);
        expect(table.list(undefined, 100)).toEqual(expected.map(String));
      }
    }),
  );
});

it('sorts once for all pages of a listing, even while rows are added and removed', () => {
  const table = new MemoryTable();
  for (let index = 0; index < 5000; index++) table.set(`key-${index}`, '');
  const sort = vi.spyOn(Array.prototype, 'sort');
  onTestFinished(() => sort.mockRestore());
  for (let page = 0; page < 2000; page++) {
    table.list(`key-${page}`, 10);
    table.delete(`key-${page}`);
    table.set(`new-${page}`, '');
  }
  expect(sort).toHaveBeenCalledTimes(1);
});
