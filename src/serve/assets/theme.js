// Light or dark: as the system has it, until the button says otherwise.
import { element } from "./dom.js";

/** @param {() => void} [onChange] */
export function startTheme(onChange) {
  setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
  element("theme").addEventListener("click", () => {
    setTheme(element("theme").ariaPressed !== "true");
    onChange?.();
  });
}

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  element("theme").ariaPressed = String(isDark);
}
