/** Regroups chunks of text that may end in the middle of a line. No group is empty. */
export async function* wholeLines(chunks: AsyncIterable<string>): AsyncIterable<string[]> {
  let partialLine = '';
  for await (const chunk of chunks) {
    const lines = (partialLine + chunk).split('\n');
    partialLine = lines.pop() ?? '';
    if (lines.length > 0) yield lines;
  }
  if (partialLine) yield [partialLine];
}
