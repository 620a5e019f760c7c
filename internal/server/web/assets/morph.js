// @ts-check
// Makes a part of the page like a fresh copy, by changing only what differs. So what a person has typed, opened,
// scrolled and focused stays as it is.

/**
 * An element with an id stands for one thing, and never becomes another.
 * @param {Node} node
 * @returns {string}
 */
const keyOf = (node) => `${node.nodeName} ${node instanceof Element ? (node.getAttribute("id") ?? "") : ""}`;

/**
 * @param {Element} old
 * @param {Element} fresh
 */
export function morph(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || (name === "tabindex" && old === document.activeElement) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (old instanceof HTMLTextAreaElement) return;

  /** @type {Map<string, ChildNode[]>} */
  const unused = new Map();
  for (const child of [...old.childNodes].reverse()) {
    if (!unused.get(keyOf(child))?.push(child)) unused.set(keyOf(child), [child]);
  }
  const pairs = [...fresh.childNodes].map((wanted) => ({ wanted, had: unused.get(keyOf(wanted))?.pop() }));
  for (const child of [...unused.values()].flat()) child.remove();
  let next = old.firstChild;
  for (const { wanted, had } of pairs) {
    if (had && had === next) next = had.nextSibling;
    else old.insertBefore(had ?? wanted, next);
    if (had instanceof Element && wanted instanceof Element) morph(had, wanted);
    else if (had && had.nodeValue !== wanted.nodeValue) had.nodeValue = wanted.nodeValue;
  }
}

/**
 * Changes the page, tells the other scripts, and gives the focus back if that has taken it.
 * @param {() => void} change
 */
export function updating(change) {
  const focused = document.activeElement;
  const part = /** @type {HTMLElement | null | undefined} */ (focused?.closest("[data-live]"));
  document.dispatchEvent(new Event("updating"));
  change();
  document.dispatchEvent(new Event("updated"));
  if (!(focused instanceof HTMLElement || focused instanceof SVGElement) || document.activeElement !== document.body || !part) return;
  (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
  if (document.activeElement !== document.body) return;
  // What had it is gone. The next Tab goes on from where that was.
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
}
