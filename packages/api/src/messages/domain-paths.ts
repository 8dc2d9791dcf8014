/**
 * Names each of a provider's domains by its whole path, widest level first: rack `r1` of zone `a` is `a/r1`. `levels`
 * are the policy's `topologyLevels`. A key that is not among them lies within no other level, so its path is its name.
 *
 * Two domains of one level never have the same path. A missing level leaves an empty step, except at the start, and a
 * name that contains a slash or a double quote is quoted.
 */
export function domainPathsOf(topology: ReadonlyMap<string, string>, levels: readonly string[]): Map<string, string> {
  const paths = new Map(topology);
  const steps: string[] = [];
  for (const level of levels.toReversed()) {
    const name = topology.get(level);
    if (name !== undefined) {
      steps.push(/["/]/.test(name) ? JSON.stringify(name) : name);
      paths.set(level, steps.join('/'));
    } else if (steps.length > 0) steps.push('');
  }
  return paths;
}
