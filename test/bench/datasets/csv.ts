import { readFile } from 'node:fs/promises';
import { parse } from 'csv-parse/sync';
import { z } from 'zod';

export const wholeNumber = z.string().regex(/^\d+$/, 'must be a whole number').transform(Number);

export async function readRows<Row>(path: string, schema: z.ZodType<Row>): Promise<Row[]> {
  const rows: unknown[] = parse(await readFile(path), { columns: true, bom: true, skip_empty_lines: true });
  return rows.map((row, index) => {
    const { data, error } = schema.safeParse(row);
    if (error) throw new Error(`${path}, row ${index + 1}: ${z.prettifyError(error)}`);
    return data;
  });
}
