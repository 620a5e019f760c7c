// @ts-check
// Sees to it that a press does only what the person meant, and only once.

/** @typedef {{x: number, y: number}} Point */

/** How long buttons that have just changed take no click, in milliseconds. */
const settling = 700;

/** @type {Point | undefined} */
let pointer;
/** @type {Point | undefined} Where the pointer has rested since before the buttons there appeared. */
let resting = JSON.parse(sessionStorage.getItem("pressed") ?? "null") ?? undefined;
sessionStorage.removeItem("pressed");

/**
 * @param {Point | undefined} place
 * @param {MouseEvent} event
 * @returns {boolean}
 */
const isAt = (place, event) => place !== undefined && Math.hypot(place.x - event.clientX, place.y - event.clientY) < 10;

addEventListener("pointermove", (event) => {
  pointer = { x: event.clientX, y: event.clientY };
  if (!isAt(resting, event)) resting = undefined;
});

const bar = document.getElementById("decisions");
/** @returns {string} Which buttons are where. */
const arrangement = () => [...(bar?.querySelectorAll("button") ?? [])].map((button) => `${button.id} ${button.offsetLeft} ${button.offsetTop}`).join();
let arranged = "";
let settled = 0;

document.addEventListener("updating", () => (arranged = arrangement()));
document.addEventListener("updated", () => {
  if (arrangement() === arranged) return;
  resting = pointer;
  document.body.classList.add("settling");
  clearTimeout(settled);
  settled = setTimeout(() => document.body.classList.remove("settling"), settling);
});

addEventListener("click", (event) => {
  // A key presses the button that has the focus, which no update passes to another.
  if (event.detail === 0 || !(event.target instanceof Element) || !event.target.closest("button")) return;
  const meantAnother = event.target.closest(".decide") !== null && (isAt(resting, event) || document.body.classList.contains("settling"));
  document.getElementById("moved")?.toggleAttribute("hidden", !meantAnother);
  if (meantAnother) {
    event.preventDefault();
    resting = undefined;
  } else if (event.target.closest("form:not([data-quiet])")) {
    sessionStorage.setItem("pressed", JSON.stringify({ x: event.clientX, y: event.clientY }));
  }
});

/** @type {(() => void) | undefined} Frees the page again, while a form is on its way. */
let release;

addEventListener("submit", (event) => {
  const button = event.submitter;
  if (event.defaultPrevented || !(button instanceof HTMLButtonElement) || button.name === "cancel" || button.form?.method !== "post") return;
  const { confirm: question, busy } = button.dataset;
  if (release || (question && !confirm(question))) return event.preventDefault();
  const { textContent: label, form } = button;
  // It keeps its width, or a neighbour would slide under the pointer.
  button.style.width = `${button.getBoundingClientRect().width}px`;
  button.style.paddingInline = "0";
  Object.assign(button, { ariaDisabled: "true", textContent: busy ?? label });
  form.ariaBusy = "true";
  release = () => {
    Object.assign(button, { ariaDisabled: null, textContent: label });
    button.removeAttribute("style");
    form.ariaBusy = null;
    release = undefined;
  };
});

// Going back may bring this very page back, and a person may stop the browser.
addEventListener("pageshow", () => release?.());
addEventListener("keydown", (event) => event.key === "Escape" && release?.());
/** @type {{navigation?: EventTarget}} */ (globalThis).navigation?.addEventListener("navigateerror", () => release?.());
