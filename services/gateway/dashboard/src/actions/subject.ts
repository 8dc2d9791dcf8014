import { formatCount, formatList } from '@berth/api';

/** What an action's title calls its targets, and a sentence that names them if they are several. */
export function subjectOfAction(names: readonly string[], noun: string): { subject: string; list: string } {
  if (names.length === 1) return { subject: names[0] as string, list: '' };
  return { subject: formatCount(names.length, noun), list: `These are ${formatList(names)}.` };
}
