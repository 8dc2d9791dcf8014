// A worker that fails in a way selected by the number of job classes in its task.
export default function search({ problem, port }) {
  const failureMode = problem.jobClasses.length;
  if (failureMode === 1) process.exit(1);
  if (failureMode === 2) throw new Error('out of memory');
  if (failureMode > 3) port.postMessage({ placements: [], gap: 0.5 });
  while (failureMode < 5);
}
