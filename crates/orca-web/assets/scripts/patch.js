// Changes the page in place. Nodes that stay are kept, and with them scroll positions, focus,
// selected text and open folds.
//
// A fragment is one element whose id is its key. Inside it, a comment stands for another.

import { findAll } from "./dom.js";
import { wordTimes } from "./times.js";

/** @typedef {Record<string, string>} Fragments HTML by key. */

const FRAGMENT_ID = /^k[0-9a-f]+$/;

/** Attributes that belong to the reader or to the script, and not to the server. */
const LOCAL_ATTRIBUTE = /^(open|style|aria-pressed|aria-valuenow|data-ui-.*)$/;

class Patch {
  /**
   * @param {Fragments} changed What must be applied.
   * @param {Fragments} spare What may be drawn on, if it is not on the page.
   */
  constructor(changed, spare) {
    this.pending = new Map(Object.entries(changed));
    this.spare = spare;
    // Taken first, because a fragment may leave one parent before it joins another.
    this.elements = new Map(findAll('[id^="k"]').map((element) => [element.id, element]));
  }

  /**
   * The up-to-date element of a fragment.
   * @param {string} key
   * @param {Element} parent Decides whether it is read as HTML, SVG or part of a table.
   * @returns {Element}
   */
  resolve(key, parent) {
    const existing = this.elements.get(key);
    const html = this.pending.get(key) ?? (existing ? undefined : this.spare[key]);
    this.pending.delete(key);
    if (html === undefined && existing) return existing;

    const range = document.createRange();
    range.selectNodeContents(parent);
    const parsed = range.createContextualFragment(html ?? "");
    wordTimes(parsed);
    const fresh = parsed.firstElementChild;
    if (!fresh) throw new Error(`fragment ${key} is missing`);
    return existing ? this.morph(existing, fresh) : this.fill(fresh);
  }

  /** @param {Element} fresh */
  fill(fresh) {
    const slots = [];
    const comments = document.createTreeWalker(fresh, NodeFilter.SHOW_COMMENT);
    while (comments.nextNode()) slots.push(/** @type {Comment} */ (comments.currentNode));
    for (const slot of slots)
      slot.replaceWith(this.resolve(slot.data, slot.parentElement ?? fresh));
    return fresh;
  }

  /**
   * @param {Element} old
   * @param {Element} fresh
   */
  morph(old, fresh) {
    copyAttributes(old, fresh);
    const own = [...old.childNodes].filter((node) => !isFragment(node));
    const candidates = Map.groupBy(own, likeness);
    const children = [...fresh.childNodes].map((node) => {
      if (node instanceof Comment) return this.resolve(node.data, old);
      const match = candidates.get(likeness(node))?.shift();
      if (node instanceof Element) {
        return match instanceof Element ? this.morph(match, node) : this.fill(node);
      }
      if (match && match.nodeValue !== node.nodeValue) match.nodeValue = node.nodeValue;
      return match ?? node;
    });
    arrange(old, children);
    return old;
  }
}

/** @param {Node} node */
function isFragment(node) {
  return node instanceof Element && FRAGMENT_ID.test(node.id);
}

/**
 * Nodes that are alike can stand for each other.
 * @param {Node} node
 */
function likeness(node) {
  return node instanceof Element ? `${node.tagName}#${node.id}.${node.classList[0]}` : "text";
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function copyAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === old.getAttribute(name) || LOCAL_ATTRIBUTE.test(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

/**
 * Gives an element exactly these children, and leaves alone those that are in place.
 * @param {Element} parent
 * @param {Node[]} children
 */
function arrange(parent, children) {
  const kept = new Set(children);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * Applies what the server says has changed.
 * @param {Fragments} changed
 */
export function patch(changed) {
  const focused = document.activeElement;
  const work = new Patch(changed, {});
  for (const key of work.pending.keys()) {
    const parent = work.elements.get(key)?.parentElement;
    if (parent) work.resolve(key, parent);
  }
  // Moving an element takes the focus from it.
  if (focused !== document.activeElement && focused?.isConnected) {
    /** @type {HTMLElement} */ (focused).focus({ preventScroll: true });
  }
}

/**
 * Makes an embedded fragment the only child of an element.
 * @param {Element} holder
 * @param {string} key
 * @param {Fragments} embedded
 */
export function embed(holder, key, embedded) {
  arrange(holder, [new Patch({}, embedded).resolve(key, holder)]);
}
