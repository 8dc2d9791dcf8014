// Guests of one sector, which boot in a fraction of a second. The BIOS puts a q35's ACPI registers at port 0x600.
const IDLE = [
  [0xfa], // cli
  [0xf4], // hlt
  [0xeb, 0xfd], // jmp to the hlt
];

const POWER_OFF = [
  [0xba, 0x04, 0x06], // mov dx, 0x604: the control register
  [0xb8, 0x00, 0x20], // mov ax, 0x2000: enter the sleep state "off"
  [0xef], // out dx, ax
  ...IDLE,
];

const AWAIT_POWER_BUTTON = [
  [0xba, 0x02, 0x06], // mov dx, 0x602: the enable register
  [0xb8, 0x00, 0x01], // mov ax, 0x100: the power button
  [0xef], // out dx, ax
  [0xfb], // sti
  [0xf4], // hlt, until the next tick of the timer
  [0xba, 0x00, 0x06], // mov dx, 0x600: the status register
  [0xed], // in ax, dx
  [0xf6, 0xc4, 0x01], // test ah, 1: was the button pressed?
  [0x74, 0xf5], // jz to the sti
];

function diskOf(code: number[][]): Buffer {
  // The BIOS reads no disk that is smaller than one cylinder.
  const disk = Buffer.alloc(2 ** 20);
  disk.set(code.flat());
  disk.set([0x55, 0xaa], 510);
  return disk;
}

/** Raw disk images, by name. */
export const BOOT_SECTOR_GUESTS = {
  /** It ignores the power button. */
  idles: diskOf(IDLE),
  'powers-off': diskOf(POWER_OFF),
  /** It powers off at the power button, once it has booted. */
  obeys: diskOf([...AWAIT_POWER_BUTTON, ...POWER_OFF]),
};
