import { expect, test } from 'vitest';
import { read } from './cell.fixture.ts';
import { describeRemark } from './preview-lines.ts';

function hostsIn(text: string): unknown[] {
  const { providers, errors } = read({ 'hosts.csv': text }).desired;
  if (errors.length > 0) throw new Error(errors.map(describeRemark).join('\n'));
  return [...providers.values()].flatMap(({ tree }) => tree?.value ?? []);
}

test.each([
  'name,rack,cpus,memory,FPGA\nh1,r1,8,1.5T,2\n',
  'Our hosts;;\r\n\r\nHost Name;RACK;vCPUs;RAM;fpga;;\r\n;;;\r\n"h1";r1; 8 ;1,5 TB;2;;\r\n',
  'sep=\t\nprovider\ttopology.rack\tVCPU\tMemory (GB)\tresource.fpga\t# owner\n\'h1\tr1\t8.0\t1536\t2\t"a\nb"',
  'name, rack, cpus, MEMORY_MB, FPGA, disk\rh1, "r1", 8, 1572864, 2\r',
  'Server Name,Rack,CPU Cores,Memory Size (MB),FPGA,GPUs,GPU Type,AZ,Serial\nh1,r1,8,"1,572,864",2,-,none,N/A,#N/A\n',
  'name;rack;cpus;memory;FPGA\nh1;r1;8;1 536 GB;2\n',
])('the sheet %j holds the same host', (text) => {
  const inventory = { VCPU: { total: 8 }, MEMORY_MB: { total: 1_572_864 }, FPGA: { total: 2 } };
  expect(hostsIn(text)).toEqual([{ type: 'provider.inventory', provider: 'h1', topology: { rack: 'r1' }, inventory }]);
});

test.each([
  ['disk', '1.92TB', { DISK_GB: { total: 1966 } }],
  ['MEMORY_MB', '"262,144"', { MEMORY_MB: { total: 262_144 } }],
  ['cpus', '"1,024"', { VCPU: { total: 1024 } }],
])('under %s, %s is read as %j', (heading, cell, inventory) => {
  expect(hostsIn(`name,${heading}\nh1,${cell}\n`)).toMatchObject([{ inventory }]);
});

test.each([
  ['name,memroy,bmc\nh1,1G,\n', 'hosts.csv:1: the columns "memroy" (did you mean memory?), "bmc" are unknown'],
  ['name,rack\nh1,#REF!\n', 'hosts.csv:2: rack: "#REF!" is the error of a formula'],
  ['name,status\nh1,active\n', 'status: "active" must be enabled or disabled'],
  ['name,cpus\nh1,n/a\n', 'cpus: "n/a" must be a whole number'],
  ['name,cpus\nh1,8.000\n', 'thousands separator'],
  ['name,disk\nh1,1.5G\n', 'whole number of DISK_GB'],
  ['name,ram,memory\nh1,1G,1G\n', 'mean the same'],
  ['title\nname,memory\n\nh1,256\n', 'hosts.csv:4: memory: "256" has no unit'],
  ['name;memory\nh1;1,024G\n', 'thousands separator'],
  ['name,memory\nh1,1,5T\n', '"5T" is under no heading'],
  ['name,notes,cpus\nh1,"a\nb",1\nh2,,two\n', 'hosts.csv:4: cpus: "two" must be a whole number'],
  ['name,cpus\nh1,1\nh1,2\n', 'defined twice: here, and at hosts.csv:2'],
  ['name,cpus,memory\nh1,1,1G\nh2,6', 'hosts.csv:3: the file ends in the middle of this row'],
  ['name,cpus\n"h1,1\n', 'hosts.csv:2: not valid CSV'],
  ['name,cpus\n,1\n', 'no name'],
  ['name,cpus\nh1,1\nTotal,1\n', '"Total" is not a host'],
  ['h1,8\n', 'no row is a header'],
])('the sheet %j is refused with its cause', (text, cause) => {
  expect(() => hostsIn(text)).toThrow(cause);
});
