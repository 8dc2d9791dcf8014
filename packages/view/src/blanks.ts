/**
 * A provider's document is long, and a placement changes only a few numbers in it. Its row in `providers` therefore
 * has blanks, and its row in `usage` has what goes in them, divided by the same mark. JSON text never holds it.
 */
export const BLANK = '\0';

export function filledIn(row: string, usage: string | null | undefined): string {
  const values = usage?.split(BLANK) ?? [];
  let next = 0;
  return row.replaceAll(BLANK, () => values[next++] ?? BLANK);
}
