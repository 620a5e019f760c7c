// @ts-check
// Keeps a page up to date. The server says when, and renders it again; this swaps in the parts that differ.

/** How often a page is fetched without being told to, in milliseconds. That also finds a task whose process has died. */
const unasked = 15_000;
/** The most lines that the log keeps. */
const mostLines = 3000;

const { source = "", pulse } = document.body.dataset;
const log = document.getElementById("log");

/** @type {Map<string, string>} Each part as the server last sent it, before a person opened or typed anything. */
const sent = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));

/**
 * Replaces a part's contents, and keeps what a person has opened, scrolled, typed and focused.
 * @param {HTMLElement} part
 * @param {Element} fresh
 */
function swap(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement?.id : "";
  const scrolled = part.querySelector(".scroll")?.scrollLeft ?? 0;
  const before = [...part.querySelectorAll("details[id], textarea[id], input[id]")];
  part.replaceChildren(...fresh.childNodes);
  for (const old of before) {
    const now = document.getElementById(old.id);
    if (old instanceof HTMLDetailsElement) now?.toggleAttribute("open", old.open);
    else if (now && "value" in now && "value" in old) now.value = old.value;
  }
  part.querySelector(".scroll")?.scrollTo({ left: scrolled });
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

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
  const response = await fetch(log ? `${source}?after=${log.dataset.last}` : source);
  if (response.status === 401) return location.assign(source);
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.title = page.title;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const part = document.getElementById(fresh.id);
    if (part && sent.get(fresh.id) !== fresh.innerHTML) {
      sent.set(fresh.id, fresh.innerHTML);
      swap(part, fresh);
    }
  }
  const lines = page.getElementById("log");
  if (log && lines) extend(log, lines);
}

let busy = false;
let stale = false;

/**
 * Updates the page, one fetch at a time.
 * @returns {Promise<void>}
 */
async function refresh() {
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
