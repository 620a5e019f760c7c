// @ts-check
// Loads a diff's files as they come into view, and puts comments on their lines.
//
// The server lists the comments that are not sent yet. This shows a copy of each under its line, as long as that line
// still reads the same.

import { drafts, forget } from "./drafts.js";
import { refresh, signInAgain } from "./live.js";
import { morph, updating } from "./morph.js";

const diff = /** @type {HTMLElement} */ (document.getElementById("diff"));
const blank = /** @type {HTMLFormElement} */ (/** @type {HTMLTemplateElement} */ (document.getElementById("editor")).content.firstElementChild);
const draftName = `${blank.getAttribute("action")} `;

/** @type {Map<string, HTMLFormElement>} The open editors, by the id of their row. */
const editors = new Map();
/** What place has last shown. */
let placed = "";

const nearing = new IntersectionObserver((entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => load(entry.target)), { rootMargin: "1500px" });

/** @type {WeakSet<Element>} */
const loading = new WeakSet();

/**
 * Fetches a file's lines, or their colours. If that fails, what the page has of them stays.
 * @param {Element} lines
 */
async function load(lines) {
  const { stamp } = diff.dataset;
  const address = lines.getAttribute("data-load");
  nearing.unobserve(lines);
  if (!address || loading.has(lines)) return;
  loading.add(lines);
  const text = await fetch(address).then((response) => (response.ok ? response.text() : undefined)).catch(() => undefined);
  loading.delete(lines);
  if (stamp !== diff.dataset.stamp) return nearing.observe(lines);
  if (text === undefined) return;
  const fresh = new DOMParser().parseFromString(`<div class="lines">${text}</div>`, "text/html").body.children[0];
  // The comments in it are put back by place.
  placed = "";
  updating(() => morph(lines, fresh));
}

/**
 * @param {Element} row
 * @returns {string} Its text, as a comment quotes it.
 */
const quoteOf = (row) => row.querySelector("code")?.textContent?.trim() ?? "";

/**
 * Puts something under its row, and reports whether the row is there.
 * @param {Element} content
 * @param {string} id
 * @param {string} quote
 * @returns {boolean}
 */
function putUnder(content, id, quote) {
  const row = document.getElementById(id);
  // The server cuts a long quote short.
  if (!row || !(quoteOf(row) === quote || (quote.endsWith("…") && quoteOf(row).startsWith(quote.slice(0, -1))))) return false;
  let last = row;
  while (last.nextElementSibling?.matches(".thread")) last = /** @type {HTMLElement} */ (last.nextElementSibling);
  const thread = Object.assign(document.createElement("tr"), { className: "thread" });
  Object.assign(thread.insertCell(), { colSpan: 3 }).append(content);
  last.after(thread);
  return true;
}

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 * @returns {HTMLInputElement}
 */
const field = (form, name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

/** Shows the comments and editors where they belong, unless none of that has changed. */
function place() {
  const comments = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("#pending .comment")]);
  const state = JSON.stringify([diff.dataset.stamp, [...editors.keys()], comments.map((comment) => comment.outerHTML)]);
  if (state === placed) return;
  placed = state;
  for (const lines of diff.querySelectorAll("[open] > [data-load]")) nearing.observe(lines);
  for (const table of diff.querySelectorAll(".patch:not(:has([tabindex='0']))")) table.querySelector("td > button")?.setAttribute("tabindex", "0");
  for (const thread of diff.querySelectorAll(".thread")) thread.remove();
  for (const comment of comments) {
    const { comment: id, row = "", quote = "" } = comment.dataset;
    if ([...editors.values()].some((editor) => field(editor, "comment").value === id)) continue;
    const copy = /** @type {HTMLElement} */ (comment.cloneNode(true));
    for (const element of [copy, ...copy.querySelectorAll("[id]")]) element.id = `copy-${element.id}`;
    putUnder(copy, row, quote);
  }
  // An editor whose line is gone or has changed goes to the top, with its text.
  for (const [row, editor] of editors) if (!putUnder(editor, row, field(editor, "quote").value)) diff.querySelector(".changes > header")?.after(editor);
  document.getElementById("to-send")?.replaceChildren(comments.length > 0 ? `${document.getElementById("send")?.textContent}…` : "Send back…");
}

/**
 * Opens an editor for a row, unless it has one.
 * @param {string} row
 * @param {Record<string, string | undefined>} fields
 * @returns {HTMLFormElement}
 */
function edit(row, fields) {
  const editor = editors.get(row) ?? document.importNode(blank, true);
  if (editors.has(row)) return editor;
  for (const name of ["comment", "path", "line", "removed", "quote", "text"]) field(editor, name).value = fields[name] ?? "";
  editor.querySelector("label span")?.append(`${fields.path}, ${fields.removed === "true" ? "removed " : ""}line ${fields.line}`);
  Object.assign(editor.dataset, { draft: draftName + row, row });
  editors.set(row, editor);
  return editor;
}

/**
 * Closes an editor or leaves a comment, and goes back to its line.
 * @param {Element} within
 */
function leave(within) {
  const row = /** @type {HTMLElement | null} */ (within.closest("[data-row]"))?.dataset.row ?? "";
  if (editors.get(row)?.contains(within)) {
    editors.get(row)?.remove();
    editors.delete(row);
    forget(draftName + row);
  }
  updating(() => {});
  if (!within.closest("#pending")) document.getElementById(row)?.querySelector("button")?.focus();
}

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  const comment = /** @type {HTMLElement | null | undefined} */ (button?.closest(".comment"));
  const row = button?.closest("tr[id]");
  let editor;
  if (button && row) {
    const [, side, line] = row.id.match(/-([LR])(\d+)$/) ?? [];
    editor = edit(row.id, { path: row.closest("details")?.dataset.path, line, removed: String(side === "L"), quote: quoteOf(row) });
  } else if (comment && button?.matches("[data-edit]")) {
    editor = edit(comment.dataset.row ?? "", { ...comment.dataset, text: comment.querySelector(".text")?.textContent ?? "" });
  } else if (button?.matches("[data-close]")) {
    leave(button);
  }
  if (!editor) return;
  place();
  field(editor, "text").focus();
});

// A comment is kept or removed without leaving the page.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.matches("[data-quiet]")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  const response = await fetch(form.getAttribute("action") ?? "", { method: "POST", body, redirect: "manual" }).catch(() => undefined);
  form.ariaBusy = null;
  form.querySelector("[role=alert]")?.remove();
  if (response?.status === 401) return signInAgain();
  if (response?.type === "opaqueredirect") {
    leave(form);
    return refresh();
  }
  const alert = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html").querySelector("[role=alert]");
  form.append(alert ?? Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent: "The server does not answer. Try again." }));
});

// A file's lines are one stop for Tab, and the arrow keys move among them.
diff.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!(target instanceof HTMLElement)) return;
  if (key === "Escape" && target instanceof HTMLTextAreaElement && !target.value) return leave(target);
  if ((key !== "ArrowDown" && key !== "ArrowUp") || !target.matches(".patch td > button, summary")) return;
  const stops = /** @type {HTMLElement[]} */ ([...diff.querySelectorAll(".file > summary, .file[open] td > button")]);
  stops[stops.indexOf(target) + (key === "ArrowDown" ? 1 : -1)]?.focus();
  event.preventDefault();
});

diff.addEventListener("focusin", ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.matches(".patch td > button")) return;
  target.closest("table")?.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  target.tabIndex = 0;
});

diff.addEventListener("toggle", ({ target }) => {
  const lines = target instanceof HTMLDetailsElement && target.open ? target.querySelector("[data-load]") : null;
  if (lines) nearing.observe(lines);
}, true);

for (const [name, fields] of drafts(draftName)) edit(name.slice(draftName.length), fields);
document.addEventListener("updated", place);
place();
