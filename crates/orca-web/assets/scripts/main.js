// Starts everything. This runs in the document's head, so the theme is set before the first paint.

import { handleActions } from "./actions.js";
import { handleDock } from "./dock.js";
import { follow, stayOnRun } from "./feed.js";
import { handleMinimap } from "./minimap.js";
import { handleNavigation } from "./navigation.js";
import { adoptPage, page } from "./page.js";
import { applyPreferences } from "./preferences.js";
import { keepTime } from "./times.js";
import { handleViewport } from "./viewport.js";

applyPreferences();
addEventListener("storage", applyPreferences);

document.addEventListener("DOMContentLoaded", () => {
  adoptPage();
  stayOnRun();
  keepTime();
  handleNavigation();
  handleActions();
  handleViewport();
  handleMinimap();
  handleDock();
  if (page.medium === "live") follow();
});
