// A worker that misbehaves as the number of kinds in its task says.
export default function search({ problem, port }) {
  const fault = problem.kinds.length;
  if (fault === 1) process.exit(1);
  if (fault === 2) throw new Error('out of memory');
  if (fault > 3) port.postMessage({ seats: [], gap: 0.5 });
  while (fault < 5);
}
