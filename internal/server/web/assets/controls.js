// @ts-check
// Keys, the theme, and times.

const theme = document.getElementById("theme");
theme?.removeAttribute("hidden");
theme?.addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  document.cookie = `temper_theme=${dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

/**
 * Moves the focus among the rows of a list, the tasks of a graph, or the files of a diff.
 * @param {number} by
 */
function step(by) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("a.row, .graph a, .file > summary, .turn > summary, .rest > summary")].filter((row) => row.checkVisibility()));
  const file = document.activeElement?.closest(".file")?.firstElementChild;
  const at = rows.findIndex((row) => row === (file ?? document.activeElement));
  rows[Math.max(at + by, 0)]?.focus();
}

addEventListener("keydown", (event) => {
  const { target, key, ctrlKey, metaKey, altKey } = event;
  if (target instanceof HTMLTextAreaElement && key === "Enter" && (ctrlKey || metaKey)) target.form?.querySelector("button")?.click();
  if (ctrlKey || metaKey || altKey || (target instanceof Element && target.matches("input, textarea, select"))) return;
  if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  if (/^[1-9]$/.test(key)) /** @type {HTMLElement | null} */ (document.querySelector(`.side nav a:nth-child(${key})`))?.click();
});

/** Puts times into the browser's zone. */
function localise() {
  for (const time of document.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    if ("clock" in time.dataset) {
      if (time.title) continue;
      time.textContent = at.toLocaleTimeString("en-GB");
    }
    time.title = fully.format(at);
  }
}

const fully = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });
document.getElementById("zone")?.append(`times in ${fully.resolvedOptions().timeZone}`);
document.addEventListener("updated", localise);
localise();
