// @ts-check
// Keeps a page up to date. The server says when; the page fetches itself, and changes only what differs.

const main = /** @type {HTMLElement} */ (document.getElementById("main"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));
const busyPause = 2000;
const leastPause = 250;

/** @type {EventSource | undefined} */
let source;
let timer = 0;
let fetching = false;
let outdated = false;

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element ? node.id : "");

/** @param {Node} node @returns {node is Element} */
const holdsDraft = (node) => node instanceof Element && [...node.querySelectorAll("textarea")].some((area) => area.value !== "");

/**
 * Makes a node like another. What the person has typed, opened or focused stays.
 * @param {Node} old
 * @param {Node} fresh
 */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }

  // What has gone is taken out first, so that nothing which stays need move and lose its focus.
  const wanted = new Set([...fresh.childNodes].map(keyOf));
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of [...old.childNodes]) {
    const key = keyOf(child) || child.nodeName;
    if (!keyOf(child) || wanted.has(key)) spare.get(key)?.push(child) ?? spare.set(key, [child]);
    else if (holdsDraft(child)) child.classList.add("answered");
    else child.remove();
  }
  const pairs = [...fresh.childNodes].map((child) => ({ child, match: spare.get(keyOf(child) || child.nodeName)?.shift() }));
  for (const unused of [...spare.values()].flat()) unused.remove();

  let at = old.firstChild;
  for (const { child, match } of pairs) {
    while (at instanceof Element && at.classList.contains("answered")) at = at.nextSibling;
    if (match && match === at) at = at.nextSibling;
    else old.insertBefore(match ?? child, at);
    if (match) morph(match, child);
  }
}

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
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById("main");
      if (response.ok && fresh) {
        document.title = page.title;
        morph(main, fresh);
      }
      offline.hidden = response.ok;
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
  if ("busy" in main.dataset && offline.hidden) timer = setTimeout(refresh, busyPause);
}

// A hidden page holds no connection: a browser has only six for each server.
function listen() {
  source?.close();
  if (document.hidden || !main.dataset.events) return;
  source = new EventSource(main.dataset.events);
  source.onerror = () => (offline.hidden = false);
  source.onmessage = (event) => {
    offline.hidden = true;
    if (event.data === main.dataset.stamp) tick();
    else refresh();
  };
}

// A second click must not start a second run.
document.addEventListener("submit", (event) => {
  if (document.body.ariaBusy) event.preventDefault();
  document.body.ariaBusy = "true";
  setTimeout(() => (document.body.ariaBusy = null), 5000);
});
document.addEventListener("visibilitychange", listen);
if (new URLSearchParams(location.search).has("token")) history.replaceState(null, "", main.dataset.self + location.hash);
listen();
