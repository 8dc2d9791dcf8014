import { signal } from '@preact/signals';
import type { JSX } from 'preact';

const SHOWN_MS = 5000;

const words = signal('');
let timer: number | undefined;

export function announce(text: string): void {
  words.value = text;
  clearTimeout(timer);
  timer = window.setTimeout(() => {
    words.value = '';
  }, SHOWN_MS);
}

export function Announcement(): JSX.Element {
  return <output class="announcement">{words.value}</output>;
}
