// The page that the gateway serves at `/`. It runs in the browser, reads the gateway's documented routes,
// and writes only through `POST /v1/messages`.
import { render } from 'preact';
import { App } from './shell/app.tsx';

render(<App />, document.body);
