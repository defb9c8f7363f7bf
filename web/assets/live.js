// Keeps a page current. Every page also works without this script.
"use strict";
const live = {}; // What forms.js uses.
{
  const interval = Number(document.body.dataset.refresh) * 1000;
  const timeout = 8000;
  const main = document.getElementById("main");
  const banner = document.getElementById("stale");
  let title = document.title;
  let freshAt = Date.now();
  let trouble = "";
  let newest = 0; // The number of the latest request, so that a slow one cannot undo it.

  const ours = ["open", "aria-busy"]; // Attributes that the server has no say in.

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
      if (!ours.includes(name) && !fresh.hasAttribute(name)) node.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (!ours.includes(name) && node.getAttribute(name) !== value) node.setAttribute(name, value);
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

  // ask returns a whole response, or throws a sentence that says why not.
  async function ask(url, options) {
    try {
      const response = await fetch(url, options);
      return { response, body: await response.blob() };
    } catch {
      throw unanswered("Crosstalk does not answer.");
    }
  }

  // unanswered is an error after which a change may or may not have been made.
  const unanswered = (message) => Object.assign(new Error(message), { unanswered: true });

  async function pageOf({ response, body }) {
    const page = new DOMParser().parseFromString(await body.text(), "text/html");
    const problem = page.getElementById("problem");
    if (page.getElementById("sign-in") || response.status === 401) throw new Error("You are signed out. Reload the page to sign in.");
    if (!response.ok && problem) throw new Error(problem.textContent);
    if (!response.ok || !page.getElementById("as-of")) throw unanswered(`Something other than Crosstalk answered (HTTP ${response.status}).`);
    return page;
  }

  // load returns the page at url, or throws a sentence that says why not.
  const load = async (url, options) => pageOf(await ask(url, options));

  // loadFile does the same for a file, which comes with its name.
  async function loadFile(url) {
    const answer = await ask(url);
    const name = answer.response.headers.get("Content-Disposition")?.match(/filename="?([^";]+)/)?.[1];
    if (answer.response.ok && name) return { file: answer.body, name };
    await pageOf(answer);
    throw new Error("No file came.");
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

  Object.assign(live, { load, loadFile, refresh });

  if (interval > 0) {
    setTimeout(poll, interval);
    setInterval(showFreshness, 1000);
    document.addEventListener("visibilitychange", () => document.hidden || refresh());
  }
}
