// A click can bring another link under the pointer, which the second half of a double click must not follow.

/**
 * Where the last click on an object was, and the address that it led to.
 * @type {{x: number, y: number, address: string} | undefined}
 */
let lastChoice;

/**
 * A browser counts clicks by the clock, so a slow one is known by its spot.
 * @param {MouseEvent} event
 */
function isSecond({ detail, clientX, clientY }) {
  const isOnTheSpot = lastChoice?.x === clientX && lastChoice.y === clientY && lastChoice.address === location.hash;
  return detail > 1 || (detail === 1 && isOnTheSpot);
}

/** @param {MouseEvent} event */
function screenClick(event) {
  const object = event.target instanceof Element ? event.target.closest("a.object") : null;
  if (isSecond(event)) event.preventDefault();
  else if (object instanceof HTMLAnchorElement)
    lastChoice = { x: event.clientX, y: event.clientY, address: object.hash };
}

/**
 * Text in the details can still be selected.
 * @param {MouseEvent} event
 */
function keepFocus(event) {
  if (isSecond(event) && event.target instanceof Element && event.target.closest("#picture")) event.preventDefault();
}

function forgetChoice() {
  lastChoice = undefined;
}

export function ignoreSecondClicks() {
  addEventListener("click", screenClick, { capture: true });
  addEventListener("mousedown", keepFocus);
  addEventListener("wheel", forgetChoice, { passive: true });
}
