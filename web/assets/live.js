// Keeps a page current, and sends its forms without leaving it. Every page also
// works without this script.
"use strict";
{
  const interval = Number(document.body.dataset.refresh) * 1000;
  const timeout = 8000;
  const main = document.getElementById("main");
  const banner = document.getElementById("stale");
  const sending = new Set();
  let title = document.title;
  let freshAt = Date.now();
  let trouble = "";
  let newest = 0; // The number of the latest request, so that a slow one cannot undo it.

  // morph makes a node like a fresh one and changes no more than it must, which
  // leaves focus, typed text, selections and open sections alone.
  function morph(node, fresh) {
    if (node.nodeType !== Node.ELEMENT_NODE) {
      if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
      return;
    }
    // A revealed reply stays for as long as the server has it.
    if (node.hasAttribute("data-revealed") && fresh.hasAttribute("data-sealed")) return;
    if (node.hasAttribute("data-keep") || node.isEqualNode(fresh)) return;
    for (const { name } of [...node.attributes]) {
      if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (name !== "open" && node.getAttribute(name) !== value) node.setAttribute(name, value);
    }
    morphChildren(node, fresh);
  }

  const idOf = (node) => node.getAttribute?.("id") ?? "";

  function morphChildren(parent, fresh) {
    // Pair the nodes first and remove the rest: moving a node would blur it.
    const spare = Map.groupBy(parent.childNodes, (node) => node.nodeName + "#" + idOf(node));
    const pairs = [...fresh.childNodes].map((want) => [spare.get(want.nodeName + "#" + idOf(want))?.shift(), want]);
    for (const nodes of spare.values()) nodes.forEach((node) => node.remove());
    let at = parent.firstChild;
    for (const [have, want] of pairs) {
      if (have?.contains(document.activeElement)) at = have; // The others move around it.
      if (have && have === at) at = at.nextSibling;
      else parent.insertBefore(have ?? want, at);
      if (have) morph(have, want);
    }
  }

  // load returns the page at url, or throws a sentence that says why not.
  async function load(url, options) {
    let response, page;
    try {
      response = await fetch(url, options);
      page = new DOMParser().parseFromString(await response.text(), "text/html");
    } catch {
      throw new Error("Crosstalk does not answer.");
    }
    if (page.getElementById("sign-in")) throw new Error("You are signed out. Reload the page to sign in.");
    if (!response.ok || !page.getElementById("as-of")) {
      throw new Error(page.getElementById("problem")?.textContent ?? `Something other than Crosstalk answered (HTTP ${response.status}).`);
    }
    return page;
  }

  async function refresh() {
    const number = ++newest;
    try {
      const page = await load(location.href, { signal: AbortSignal.timeout(timeout) });
      if (number !== newest) return;
      const headline = () => main.querySelector("[data-announce]")?.textContent;
      const before = headline();
      morphChildren(main, page.getElementById("main"));
      if (headline() !== before) document.getElementById("announce").textContent = headline();
      [title, freshAt, trouble] = [page.title, Date.now(), ""];
    } catch (error) {
      trouble = error.message;
    }
    showFreshness();
  }

  // A page that cannot refresh must not go on looking healthy. One missed refresh is let pass.
  function showFreshness() {
    const age = Date.now() - freshAt;
    const stale = interval > 0 && age > (trouble ? 2 * interval : interval + timeout);
    const asOf = document.getElementById("as-of").textContent;
    const text = stale ? `This page is not refreshing. It shows how things stood at ${asOf} UTC. ${trouble}` : "";
    document.documentElement.toggleAttribute("data-stale", stale);
    document.title = stale ? "Not refreshing · Crosstalk" : title;
    banner.hidden = !stale;
    if (banner.textContent !== text) banner.textContent = text;
  }

  async function poll() {
    await refresh();
    setTimeout(poll, interval);
  }

  async function submit(form, submitter) {
    const message = form.querySelector(".error");
    sending.add(form);
    message.textContent = "";
    try {
      const body = new URLSearchParams(new FormData(form, submitter));
      const page = await load(form.getAttribute("action"), { method: "POST", body });
      const revealed = page.querySelector("[data-revealed]");
      if (revealed) {
        document.getElementById(revealed.id).replaceWith(revealed);
        revealed.focus();
      }
      form.reset();
      form.closest("details")?.removeAttribute("open");
      await refresh();
    } catch (error) {
      message.textContent = error.message;
    }
    sending.delete(form);
  }

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!form.querySelector(".error[data-keep]")) return;
    event.preventDefault();
    if (!sending.has(form)) submit(form, event.submitter);
  });

  if (interval > 0) {
    setTimeout(poll, interval);
    setInterval(showFreshness, 1000);
    document.addEventListener("visibilitychange", () => document.hidden || refresh());
  }
}
