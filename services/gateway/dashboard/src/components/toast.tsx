import { signal } from '@preact/signals';
import type { JSX } from 'preact';

const TOAST_MS = 5000;

const message = signal('');
let timer: number | undefined;

export function showToast(text: string): void {
  message.value = text;
  clearTimeout(timer);
  timer = window.setTimeout(() => {
    message.value = '';
  }, TOAST_MS);
}

export function Toast(): JSX.Element {
  return <output class="toast">{message.value}</output>;
}
