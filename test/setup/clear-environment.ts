// A test's outcome must not depend on the shell that it was started from.
for (const name of Object.keys(process.env)) {
  if (name.startsWith('BERTH_')) delete process.env[name];
}
// No test calls a public server, and every child process would spend a sixth of a second loading these certificates.
delete process.env.NODE_EXTRA_CA_CERTS;
