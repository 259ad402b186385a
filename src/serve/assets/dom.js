// Building the page. Text from the lake only ever becomes text nodes.

/** @param {string} id */
export const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(string | Node)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @param {string} text
 * @param {"good" | "attention" | "critical" | ""} grade
 */
export const badge = (text, grade) => make("span", { className: `badge ${grade}` }, text);

/**
 * @param {string} id of a status line
 * @param {string} text
 * @param {"error" | "warning" | ""} [tone]
 */
export function tell(id, text, tone = "") {
  element(id).textContent = text;
  element(id).className = `status ${tone}`;
}

/**
 * Shows an action's failure in a status line. One that a newer action has cancelled says nothing.
 * @param {string} id
 * @param {() => Promise<void>} action
 */
export function attempt(id, action) {
  return action().catch((error) => {
    if (error.name !== "AbortError") tell(id, error.message, "error");
  });
}

/**
 * @param {string} id
 * @param {string[]} headings
 * @param {(string | Node)[][]} rows
 */
export function fillTable(id, headings, rows) {
  const head = make("tr", {}, ...headings.map((heading) => make("th", {}, heading)));
  const body = rows.map((cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, cell))));
  element(id).replaceChildren(head, ...body);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
