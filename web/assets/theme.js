// Runs before the first paint, so that a chosen theme does not flash.
"use strict";
{
  const root = document.documentElement;
  try {
    root.dataset.theme = localStorage.getItem("crosstalk-theme") ?? "";
  } catch {
    // Storage is blocked: follow the system.
  }
  addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    button.hidden = false;
    button.addEventListener("click", () => {
      const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
      const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
      root.dataset.theme = next === system ? "" : next;
      localStorage.setItem("crosstalk-theme", root.dataset.theme);
    });
  });
}
