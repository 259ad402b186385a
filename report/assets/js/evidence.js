// Brings the card and the rows that a finding rests on into view.
import { all } from "./dom.js";
import { wholeText } from "./tables.js";

/**
 * @param {HTMLElement} pane shows the view that the link leads to
 * @param {DOMStringMap} link the link's data: a card's key, and the names of a phase and a function
 */
export function showEvidence(pane, link) {
  const cards = all(pane, "figure.card").filter((card) => link.card && card.dataset.card === link.card);
  const names = [link.phase, link.function].filter(Boolean);
  const rowsOf = (/** @type {HTMLElement} */ card) =>
    all(card, "tbody tr").filter((row) => all(row, "td.text").some((cell) => names.includes(wholeText(cell))));
  const card = cards.find((candidate) => rowsOf(candidate).length > 0) ?? cards.at(0);
  if (!card) return;
  for (const part of [card, ...rowsOf(card)]) part.classList.add("evidence");
  card.scrollIntoView({ block: "nearest" });
}
