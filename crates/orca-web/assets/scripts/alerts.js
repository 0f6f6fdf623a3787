// The count in the tab's title and icon, and notifications for those who ask for them.

import { find, toast } from "./dom.js";
import { recall, remember } from "./preferences.js";

/**
 * @typedef {{ id: string, raised_at: string, title: string, body: string, link: string }} Alert
 * @typedef {{ count: number, blocked: number, alerts: Alert[] }} Attention
 */

/** @type {Attention} */
let attention = { count: 0, blocked: 0, alerts: [] };

/** @type {Set<string> | null} Unset until the first event, whose alerts are not news. */
let announced = null;

/** @type {Map<string, Notification>} What is on show, by the id of its alert. */
const notifications = new Map();

let pageTitle = "";

/** @param {string} title */
export function setTitle(title) {
  pageTitle = title;
  showCount();
}

/** @param {Attention} next */
export function takeAttention(next) {
  const key = (/** @type {Alert} */ alert) => `${alert.raised_at} ${alert.id}`;
  const news = next.alerts.filter((alert) => announced && !announced.has(key(alert)));
  announced = new Set(next.alerts.map(key));
  for (const [id, notification] of notifications) {
    if (next.alerts.some((alert) => alert.id === id)) continue;
    notification.close();
    notifications.delete(id);
  }
  attention = next;
  showCount();
  if (notifying()) news.forEach(announce);
}

function showCount() {
  const title = attention.count ? `(${attention.count}) ${pageTitle}` : pageTitle;
  if (document.title !== title) document.title = title;
  const icon = `data:image/svg+xml,${encodeURIComponent(iconFor(attention))}`;
  const link = find('link[rel="icon"]');
  if (link?.getAttribute("href") !== icon) link?.setAttribute("href", icon);
}

/** @param {Attention} attention */
function iconFor({ count, blocked }) {
  const fin = find(".brand path")?.getAttribute("d");
  const drawing = count
    ? `<circle cx="8" cy="8" r="8" fill="${blocked ? "#d1242f" : "#9a6700"}"/>
      <text x="8" y="12" font-family="sans-serif" font-size="11" font-weight="700" fill="#fff"
      text-anchor="middle">${count > 9 ? "9+" : count}</text>`
    : `<path d="${fin}" fill="#4c7ef3"/>`;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">${drawing}</svg>`;
}

function notifying() {
  return recall("notify") === "on" && window.Notification?.permission === "granted";
}

/** @param {Alert} alert */
function announce({ id, raised_at, title, body, link }) {
  // The tag makes one notification of those from several windows.
  const notification = new Notification(title, { body, tag: `${raised_at} ${id}` });
  notifications.get(id)?.close();
  notifications.set(id, notification);
  notification.onclick = () => {
    window.focus();
    location.assign(link);
  };
}

export function markBell() {
  find('[data-action="notify"]')?.setAttribute("aria-pressed", String(notifying()));
}

export async function toggleNotifications() {
  if (notifying()) {
    remember("notify", "off");
    toast("Notifications are off");
  } else if (!isSecureContext || !window.Notification) {
    toast("This browser gives notifications only to localhost and HTTPS, if at all");
  } else if ((await Notification.requestPermission()) === "granted") {
    remember("notify", "on");
    toast("You will be notified when something new needs you");
  } else {
    toast("Allow notifications for this site in the browser’s settings first");
  }
  markBell();
}
