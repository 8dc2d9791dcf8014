import type { JSX } from 'preact';
import { pushQuery, queryValue } from '../browser/location.ts';

export const FIRST_PAGE = { cursor: undefined, page: undefined };
const MAX_REMEMBERED_PAGES = 200;

/**
 * The URL has the page's number and cursor. The cursors before it are in the entry of the browser's history, which a
 * reload keeps. A link lacks them, so from there the way back leads to the first page.
 */
export function Pager({ next }: { next: string | null }): JSX.Element | null {
  const cursor = queryValue('cursor');
  if (next === null && cursor === undefined) return null;
  const page = cursor === undefined ? 1 : Number(queryValue('page')) || 2;
  const earlier: readonly string[] = Array.isArray(history.state) ? history.state : [];
  const hasNext = next !== null && next !== cursor;
  function goBack(): void {
    if (earlier.length === 0) pushQuery(FIRST_PAGE);
    else pushQuery({ cursor: earlier.at(-1), page: String(page - 1) }, earlier.slice(0, -1));
  }
  function goOn(): void {
    const passed = cursor === undefined ? [] : [...earlier, cursor].slice(-MAX_REMEMBERED_PAGES);
    pushQuery({ page: String(page + 1), cursor: next ?? undefined }, passed);
  }
  // The buttons use `aria-disabled`, because `disabled` would drop the keyboard focus.
  return (
    <nav class="pager" aria-label="Pages">
      <button type="button" aria-disabled={page === 1} onClick={() => page > 1 && goBack()}>
        {page > 2 && earlier.length === 0 ? 'First page' : 'Previous'}
      </button>
      <span class="note">Page {page}</span>
      <button type="button" aria-disabled={!hasNext} onClick={() => hasNext && goOn()}>
        Next
      </button>
    </nav>
  );
}
