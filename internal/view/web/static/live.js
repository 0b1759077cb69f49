// @ts-check
// Keeps a page up to date. The server says when; the page fetches itself, and changes only what differs.

import "./attach.js";
import "./comments.js";
import "./forms.js";
import { morph, pageOf } from "./morph.js";

const main = /** @type {HTMLElement} */ (document.getElementById("main"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));
const problem = /** @type {HTMLElement} */ (document.getElementById("problem"));
const gone = "What this page shows is no longer there. If its repository has moved, run muster status in it once.";
const busyPause = 2000;
const leastPause = 250;

/** @type {EventSource | undefined} */
let source;
let timer = 0;
let fetching = false;
let outdated = false;
/** Whether the page has been shown all of its last update. */
let whole = true;

async function refresh() {
  outdated = true;
  if (fetching || document.hidden) return;
  clearTimeout(timer);
  fetching = true;
  while (outdated) {
    outdated = false;
    const began = performance.now();
    try {
      const response = await fetch(main.dataset.self ?? "");
      const page = await pageOf(response);
      // The asks of a form that is on its way are not to be shown as settled by someone else.
      if (document.body.ariaBusy) outdated = true;
      else if (response.ok) whole = morph(page);
      offline.hidden = response.status !== 401;
      if (response.status === 404) problem.textContent = gone;
      else if (problem.textContent === gone) problem.textContent = "";
    } catch {
      offline.hidden = false;
    }
    // A page that is slow to make is made less often.
    await new Promise((resolve) => setTimeout(resolve, Math.max(leastPause, 3 * (performance.now() - began))));
  }
  fetching = false;
  tick();
}

function tick() {
  clearTimeout(timer);
  if (("busy" in main.dataset || !whole) && offline.hidden) timer = setTimeout(refresh, busyPause);
}

// A hidden page holds no connection: a browser has only six for each server.
function listen() {
  source?.close();
  if (document.hidden || !main.dataset.events) return;
  const opened = (source = new EventSource(main.dataset.events));
  opened.onerror = () => {
    // Only a fetch can tell whether the server is gone, or what the page is about.
    refresh();
    // The browser would give up on a server that has a new token, which another tab may yet bring.
    opened.close();
    setTimeout(() => source === opened && listen(), busyPause);
  };
  opened.onmessage = refresh;
}

document.addEventListener("visibilitychange", listen);
if (new URLSearchParams(location.search).has("token")) history.replaceState(null, "", main.dataset.self + location.hash);
listen();
