// The theme and the colour thresholds, which the browser remembers.
import { all, one } from "./dom.js";

export const GRADES = ["critical", "attention", "good"];

const pageData = document.documentElement.dataset;
const givenThresholds = { critical: Number(pageData.critical), attention: Number(pageData.attention) };
/** A report made with other thresholds does not inherit the reader's changes to these. */
const THRESHOLDS_KEY = `poplake thresholds ${givenThresholds.critical} ${givenThresholds.attention}`;
const THEME_KEY = "poplake theme";

export const thresholds = { ...givenThresholds };

/** @param {string} key */
function recall(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {string} value
 */
function remember(key, value) {
  try {
    localStorage.setItem(key, value);
  } catch {
    // Browsers may deny storage to local files. The setting then lasts until the page closes.
  }
}

/** @param {number} efficiency */
function gradeOf(efficiency) {
  return efficiency < thresholds.critical ? "critical" : efficiency < thresholds.attention ? "attention" : "good";
}

/**
 * Colours the efficiencies under an element by the present thresholds.
 * @param {ParentNode} root
 */
export function regrade(root) {
  for (const cell of all(root, "[data-value]:is(.critical, .attention, .good)")) {
    const value = Number(cell.dataset.value);
    cell.classList.remove(...GRADES);
    cell.classList.add(gradeOf(value));
    cell.style.setProperty("--value", String(value));
  }
}

/** Runs before the page is drawn, so that a dark one never flashes. */
export function applyTheme() {
  pageData.theme = recall(THEME_KEY) ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
}

export function enableThemeButton() {
  const toggle = one(document, "#theme", HTMLElement);
  const show = () => toggle.setAttribute("aria-pressed", String(pageData.theme === "dark"));
  toggle.addEventListener("click", () => {
    pageData.theme = pageData.theme === "dark" ? "light" : "dark";
    remember(THEME_KEY, pageData.theme);
    show();
  });
  show();
}

export function enableThresholds() {
  const form = one(document, "#thresholds", HTMLFormElement);
  const names = /** @type {const} */ (["critical", "attention"]);
  const [critical, attention] = names.map((name) => one(form, `[name=${name}]`, HTMLInputElement));
  const show = () => {
    for (const name of names) {
      const percent = String(Number((thresholds[name] * 100).toFixed(2)));
      one(form, `[name=${name}]`, HTMLInputElement).value = percent;
      for (const output of all(document, `[data-threshold=${name}]`)) output.textContent = percent;
    }
    regrade(one(document, "#panes", HTMLElement));
  };
  const set = (/** @type {typeof thresholds} */ values) => {
    Object.assign(thresholds, values);
    remember(THRESHOLDS_KEY, `${values.critical} ${values.attention}`);
    show();
  };
  // Each slider pushes the other along rather than crossing it.
  critical.addEventListener("input", () => {
    const value = critical.valueAsNumber / 100;
    set({ critical: value, attention: Math.max(value, thresholds.attention) });
  });
  attention.addEventListener("input", () => {
    const value = attention.valueAsNumber / 100;
    set({ critical: Math.min(value, thresholds.critical), attention: value });
  });
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    set(givenThresholds);
  });
  const [low, high] = (recall(THRESHOLDS_KEY) ?? "").split(" ").map(Number);
  if (low <= high) Object.assign(thresholds, { critical: low, attention: high });
  show();
}
