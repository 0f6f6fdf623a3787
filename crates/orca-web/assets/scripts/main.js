// Starts everything. This runs in the document's head, so the theme is set before the first paint.

import { handleActions } from "./actions.js";
import { handleDock } from "./dock.js";
import { follow } from "./feed.js";
import { handleFocus } from "./focus.js";
import { handleMinimap } from "./minimap.js";
import { handleNavigation } from "./navigation.js";
import { adoptPage, page } from "./page.js";
import { keepPlaces } from "./places.js";
import { applyPreferences } from "./preferences.js";
import { keepTime } from "./times.js";
import { handleViewport } from "./viewport.js";
import { handleWall } from "./wall.js";

applyPreferences();
addEventListener("storage", applyPreferences);

document.addEventListener("DOMContentLoaded", () => {
  keepPlaces();
  adoptPage();
  keepTime();
  handleNavigation();
  handleActions();
  handleViewport();
  handleMinimap();
  handleDock();
  handleFocus();
  handleWall();
  if (page.delivery === "live") follow();
});
