// Turns the mouse, touch and keys into changes of the view.

/**
 * @typedef {object} Actions
 * @property {() => import("./axis.js").Scale} scale
 * @property {(from: number, to: number) => void} move
 * @property {(steps: number) => void} scrollRows
 * @property {(times: [number, number], isFinal: boolean) => void} mark
 * @property {(event: MouseEvent) => void} hover
 * @property {(event: MouseEvent) => void} click
 * @property {(event: MouseEvent) => void} doubleClick
 * @property {() => void} clear
 */

/** A press that moves less is a click. */
const DRAG_PIXELS = 4;
const KEY_ZOOM = 1.6;
const KEY_PAN = 0.2;
const WHEEL_ZOOM_PER_PIXEL = 0.003;

/**
 * @param {HTMLElement} stage
 * @param {Actions} actions
 */
export function listen(stage, actions) {
  const xOf = (/** @type {MouseEvent} */ event) => event.clientX - stage.getBoundingClientRect().left;
  /** @type {number | undefined} */
  let pointerX;

  stage.addEventListener("pointermove", (event) => (pointerX = xOf(event)));
  stage.addEventListener("pointerleave", () => (pointerX = undefined));
  stage.addEventListener("pointermove", actions.hover);
  stage.addEventListener("dblclick", actions.doubleClick);
  stage.addEventListener("pointerdown", (press) => drag(stage, press, xOf, actions));
  stage.addEventListener("wheel", (event) => turnWheel(event, xOf(event), actions), { passive: false });
  document.addEventListener("keydown", (event) => pressKey(event, pointerX, actions));
}

/**
 * @param {Actions} actions
 * @param {number} factor
 * @param {number} [x] the pixel that stays in place; by default the middle
 */
function zoom(actions, factor, x) {
  const scale = actions.scale();
  const pivot = x === undefined || x < scale.left ? (scale.from + scale.to) / 2 : scale.time(x);
  actions.move(pivot - (pivot - scale.from) * factor, pivot + (scale.to - pivot) * factor);
}

/**
 * @param {Actions} actions
 * @param {number} widths
 */
function pan(actions, widths) {
  const { from, to } = actions.scale();
  actions.move(from + (to - from) * widths, to + (to - from) * widths);
}

/**
 * Over the lanes' names the wheel scrolls the page.
 * @param {WheelEvent} event
 * @param {number} x
 * @param {Actions} actions
 */
function turnWheel(event, x, actions) {
  const scale = actions.scale();
  if (x < scale.left) return;
  event.preventDefault();
  const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
  if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) pan(actions, sideways / scale.width);
  else zoom(actions, Math.exp(event.deltaY * WHEEL_ZOOM_PER_PIXEL), x);
}

/**
 * @param {KeyboardEvent} event
 * @param {number | undefined} x
 * @param {Actions} actions
 */
function pressKey(event, x, actions) {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  /** @type {[string[], () => void][]} */
  const bindings = [
    [["w", "+", "="], () => zoom(actions, 1 / KEY_ZOOM, x)],
    [["s", "-"], () => zoom(actions, KEY_ZOOM, x)],
    [["a", "arrowleft"], () => pan(actions, -KEY_PAN)],
    [["d", "arrowright"], () => pan(actions, KEY_PAN)],
    [["arrowup"], () => actions.scrollRows(-1)],
    [["arrowdown"], () => actions.scrollRows(1)],
    [["escape"], actions.clear],
  ];
  const binding = bindings.find(([keys]) => keys.includes(event.key.toLowerCase()));
  if (!binding) return;
  event.preventDefault();
  binding[1]();
}

/**
 * @param {HTMLElement} stage
 * @param {PointerEvent} press
 * @param {(event: MouseEvent) => number} xOf
 * @param {Actions} actions
 */
function drag(stage, press, xOf, actions) {
  if (press.button > 1) return;
  const scale = actions.scale();
  const pans = press.shiftKey || press.button === 1 || press.pointerType === "touch";
  const pressed = scale.time(xOf(press));
  const ended = new AbortController();
  let hasMoved = false;

  const follow = (/** @type {PointerEvent} */ event, /** @type {boolean} */ isFinal) => {
    const now = scale.time(xOf(event));
    if (pans) actions.move(scale.from + pressed - now, scale.to + pressed - now);
    else actions.mark([Math.min(pressed, now), Math.max(pressed, now)], isFinal);
  };
  const move = (/** @type {PointerEvent} */ event) => {
    hasMoved ||= Math.abs(event.clientX - press.clientX) >= DRAG_PIXELS;
    if (hasMoved) follow(event, false);
  };
  const release = (/** @type {PointerEvent} */ event) => {
    ended.abort();
    if (hasMoved) follow(event, true);
    else actions.click(event);
  };
  stage.setPointerCapture(press.pointerId);
  stage.addEventListener("pointermove", move, { signal: ended.signal });
  stage.addEventListener("pointerup", release, { signal: ended.signal });
  stage.addEventListener("pointercancel", () => ended.abort(), { signal: ended.signal });
}
