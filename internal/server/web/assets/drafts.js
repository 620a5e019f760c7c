// @ts-check
// Keeps what is typed into a form until the server has taken it, whatever becomes of the page meanwhile.

const prefix = "draft ";
const lifetime = 7 * 24 * 3600 * 1000;

/**
 * Returns the drafts whose names start with a text.
 * @param {string} start
 * @returns {Map<string, Record<string, string>>}
 */
export function drafts(start) {
  const found = new Map();
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith(prefix + start))) {
    const { at, fields } = JSON.parse(localStorage.getItem(key) ?? "{}");
    if (Date.now() - at < lifetime) found.set(key.slice(prefix.length), fields);
    else localStorage.removeItem(key);
  }
  return found;
}

/** @param {string} name */
export const forget = (name) => localStorage.removeItem(prefix + name);

/**
 * @param {HTMLFormElement} form
 * @returns {string}
 */
const nameOf = (form) => form.dataset.draft || (form.getAttribute("action") ?? "");

/** @type {WeakSet<HTMLFormElement>} */
const restored = new WeakSet();

/** Fills in each form that is new to the page, unless the server has. */
function restore() {
  for (const form of document.forms) {
    if (form.dataset.draft !== "" || restored.has(form)) continue;
    restored.add(form);
    if (form.querySelector("textarea")?.value) continue;
    for (const [name, value] of Object.entries(drafts("").get(nameOf(form)) ?? {})) {
      const field = /** @type {HTMLInputElement | null} */ (form.elements.namedItem(name));
      if (field?.type === "checkbox") field.checked = true;
      else if (field && field.type !== "hidden") field.value = value;
    }
  }
}

/** @param {Event} event */
function keep({ target }) {
  const form = target instanceof Element ? target.closest("form") : null;
  if (form?.dataset.draft === undefined) return;
  forget(nameOf(form));
  try {
    localStorage.setItem(prefix + nameOf(form), JSON.stringify({ at: Date.now(), fields: Object.fromEntries(new FormData(form)) }));
  } catch {
    // A log of many megabytes does not fit, and is still where it was copied from.
  }
}

// The server names the form that it has just taken.
const sent = document.cookie.match(/(?:^|; )temper_sent=([^;]*)/)?.[1];
if (sent) forget(decodeURIComponent(sent));
document.cookie = "temper_sent=; path=/; max-age=0";

addEventListener("input", keep);
addEventListener("submit", keep, true);
document.addEventListener("updated", restore);
document.getElementById("signout")?.addEventListener("click", () => [...drafts("").keys()].forEach(forget));
restore();
