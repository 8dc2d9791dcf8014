// The installations that run other projects' tests. Each is cached under its name, which must change with its packages.
import { PLACEMENT_VERSION } from './placement-server.ts';
import { obtainPython } from './python.ts';

const PLACEMENT_TESTS = [`openstack-placement==${PLACEMENT_VERSION}`, 'oslotest', 'wsgi-intercept'];

/** Placement's gabbi files, and the `openstack` command with osc-placement and its tests. */
export function placementTestsPython(): Promise<string> {
  return obtainPython(`placement-${PLACEMENT_VERSION}-gabbi-4.2.3-osc-4.9.1`, [
    ...PLACEMENT_TESTS,
    ...['gabbi==4.2.3', 'osc-placement==4.9.1', 'python-openstackclient==10.5.0', 'testresources', 'testscenarios'],
  ]);
}

export function novaPython(): Promise<string> {
  return obtainPython('nova-34.0.0-tests', [
    ...PLACEMENT_TESTS,
    ...['nova==34.0.0', 'SQLAlchemy<2.1', 'ddt', 'testresources', 'testscenarios', 'requests-mock'],
  ]);
}

export function keystonePython(): Promise<string> {
  return obtainPython('keystone-30.0.0', ['keystone==30.0.0']);
}
