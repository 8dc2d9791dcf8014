// A test's outcome must not depend on the shell that it was started from.
for (const name of Object.keys(process.env)) {
  if (name.startsWith('BERTH_')) delete process.env[name];
}
