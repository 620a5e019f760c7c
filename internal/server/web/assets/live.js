// @ts-check
// Keeps a page up to date. The server says when, and renders it again; this brings in what differs.

import { morph, updating } from "./morph.js";

/** How often a page is fetched without being told to, in milliseconds. That also finds a task whose process has died. */
const unasked = 15_000;
/** The most lines that the log keeps. */
const mostLines = 3000;

const { source = "", pulse } = document.body.dataset;
const log = document.getElementById("log");

/** @type {Map<string, string>} Each part as the server last sent it. */
const sent = new Map();

/**
 * Adds the new lines, and follows them unless the reader has scrolled up.
 * @param {HTMLElement} list
 * @param {HTMLElement} fresh
 */
function extend(list, fresh) {
  const following = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
  list.append(...fresh.children);
  list.dataset.last = fresh.dataset.last;
  while (list.childElementCount > mostLines) list.firstElementChild?.remove();
  if (following) list.scrollTop = list.scrollHeight;
}

/** @returns {Promise<void>} */
async function update() {
  // The server leaves out the log's lines and the diff that the page has already.
  const address = new URL(source, location.href);
  if (log) address.searchParams.set("after", log.dataset.last ?? "");
  const stamp = document.getElementById("diff")?.dataset.stamp;
  if (stamp) address.searchParams.set("stamp", stamp);
  const response = await fetch(address);
  if (response.status === 401) return signInAgain();
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.title = page.title;
  updating(() => {
    for (const fresh of page.querySelectorAll("[data-live]")) {
      const part = document.getElementById(fresh.id);
      if (part && sent.get(fresh.id) !== fresh.outerHTML) {
        sent.set(fresh.id, fresh.outerHTML);
        morph(part, fresh);
      }
    }
    const lines = page.getElementById("log");
    if (log && lines) extend(log, lines);
  });
}

/** Loads the page anew, which leads to signing in and then back here. */
export const signInAgain = () => location.assign(source);

let busy = false;
let stale = false;

/**
 * Updates the page, one fetch at a time.
 * @returns {Promise<void>}
 */
export async function refresh() {
  stale = true;
  if (busy) return;
  for (busy = true; stale; ) {
    stale = false;
    const answered = await update().then(() => true, () => false);
    document.getElementById("offline")?.toggleAttribute("hidden", answered);
  }
  busy = false;
}

/** @type {EventSource | undefined} */
let stream;

/** A browser allows a site six connections, so only a tab that is in view holds one. */
function listen() {
  stream?.close();
  if (!pulse || document.hidden) return;
  stream = new EventSource(pulse);
  stream.onmessage = stream.onerror = refresh;
}

document.addEventListener("visibilitychange", listen);
addEventListener("pagehide", () => stream?.close());
addEventListener("pageshow", (event) => event.persisted && listen());
setInterval(() => (stream?.readyState === EventSource.CLOSED && !document.hidden ? listen() : refresh()), unasked);
log?.scrollTo({ top: log.scrollHeight });
listen();
