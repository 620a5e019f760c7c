// @ts-check
// Keys, the theme, and buttons that show that they are at work.

const theme = document.getElementById("theme");
theme?.removeAttribute("hidden");
theme?.addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  document.cookie = `temper_theme=${dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

/**
 * Moves the focus among the rows of a list, or the tasks of a graph.
 * @param {number} by
 */
function step(by) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("a.row, .graph a, .turn > summary, .rest > summary")].filter((row) => row.checkVisibility()));
  const at = rows.findIndex((row) => row === document.activeElement);
  rows[Math.max(at + by, 0)]?.focus();
}

addEventListener("keydown", (event) => {
  const { target, key, ctrlKey, metaKey, altKey } = event;
  if (target instanceof HTMLTextAreaElement && key === "Enter" && (ctrlKey || metaKey)) target.form?.querySelector("button")?.click();
  if (ctrlKey || metaKey || altKey || (target instanceof Element && target.matches("input, textarea, select"))) return;
  if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  if (/^[1-9]$/.test(key)) /** @type {HTMLElement | null} */ (document.querySelector(`.side nav a:nth-child(${key})`))?.click();
});

addEventListener("submit", (event) => {
  const button = event.submitter;
  if (!(button instanceof HTMLButtonElement)) return;
  const { confirm: question, busy } = button.dataset;
  if (question && !confirm(question)) return event.preventDefault();
  const label = button.textContent;
  Object.assign(button, { disabled: true, textContent: busy ?? label });
  // Going back may bring this very page back.
  addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent: label }), { once: true });
});
