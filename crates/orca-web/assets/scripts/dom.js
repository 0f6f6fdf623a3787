// Finding and marking elements.

export const root = document.documentElement;

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement | null}
 */
export function find(selector, within = document) {
  return within.querySelector(selector);
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
export function findAll(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * The nearest element around an event's target that matches.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function around(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * Whether two elements overlap on the screen.
 * @param {Element} one
 * @param {Element} other
 */
export function overlaps(one, other) {
  const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/**
 * Notes where an element is on the screen, and returns what scrolls it back there after a change.
 * @param {Element | null | undefined} element
 * @param {string} scroller The selector of what it scrolls in.
 */
export function holdStill(element, scroller) {
  const before = element?.getBoundingClientRect();
  return () => {
    if (!before || !element?.isConnected) return;
    const after = element.getBoundingClientRect();
    element.closest(scroller)?.scrollBy(after.left - before.left, after.top - before.top);
  };
}

/**
 * Leaves an attribute on exactly these elements.
 * @param {string} attribute
 * @param {Iterable<Element>} elements
 */
export function markOnly(attribute, elements) {
  const wanted = new Set(elements);
  for (const element of findAll(`[${attribute}]`)) {
    if (!wanted.delete(element)) element.removeAttribute(attribute);
  }
  for (const element of wanted) element.setAttribute(attribute, "");
}

/**
 * Shows a few words for a moment, and has a screen reader say them.
 * @param {string} words
 */
export function toast(words) {
  const element = find("#toast");
  if (!element) return;
  element.textContent = words;
  element.animate({ opacity: [1, 1, 1, 1, 0] }, 1200 + 50 * words.length);
}
