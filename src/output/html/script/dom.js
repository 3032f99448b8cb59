// Makes elements. Every string goes into the page as a text node, and never as markup.

/** @typedef {Node | string} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} address
 * @param {Child[]} children
 */
export function link(address, ...children) {
  const made = element("a", "", ...children);
  made.href = address;
  return made;
}

/**
 * An element of page.html.
 * @template {Element} Type
 * @param {string} id
 * @param {new () => Type} type
 */
export function part(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${id}`);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
