// Sends a form without leaving its page, and says how that went. It follows live.js,
// whose load and refresh it uses. Every form also works without this script.
"use strict";
{
  const patience = 4000; // After this, a save is said to be slow.
  const deadline = 120000; // After this, it is given up.
  const notice = document.getElementById("notice");
  const sending = new Set();

  // tell puts a receipt at the foot of the window, where it moves no button.
  function tell(tone, ...content) {
    notice.dataset.tone = tone;
    notice.firstElementChild.replaceChildren(...content);
    notice.hidden = false;
  }

  async function save(form, input) {
    const options = { method: "POST", body: input, headers: { "Crosstalk-Script": "1" }, signal: AbortSignal.timeout(deadline) };
    const page = await live.load(form.getAttribute("action"), options);
    const revealed = page.querySelector("[data-revealed]");
    const receipt = page.getElementById("receipt");
    if (revealed) {
      notice.hidden = true;
      document.getElementById(revealed.id).replaceWith(revealed);
      revealed.focus();
    } else {
      tell(receipt.dataset.tone, ...receipt.childNodes);
    }
    // What was not taken stays in its form.
    if (revealed || receipt.hasAttribute("data-changed")) {
      form.reset();
      form.closest("details")?.removeAttribute("open");
    }
  }

  async function download(form, input) {
    const { file, name } = await live.loadFile(`${form.getAttribute("action")}?${input}`);
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), deadline);
    tell("done", `${name} is written, and handed to the browser to save.`);
  }

  async function submit(form, submitter) {
    const saving = form.method === "post";
    const message = form.querySelector(".error");
    const slow = saving ? "Not saved yet: Crosstalk has not answered. Still waiting…" : "Still being written…";
    const timer = setTimeout(() => tell("warning", slow), patience);
    sending.add(form);
    form.setAttribute("aria-busy", "true");
    message.textContent = "";
    tell("busy", saving ? "Saving…" : "Writing…");
    try {
      await (saving ? save : download)(form, new URLSearchParams(new FormData(form, submitter)));
    } catch (error) {
      // The notice has it too, since the next refresh may take the form away.
      message.textContent = error.message + (saving && error.unanswered ? " This may not have been saved: check before you try again." : "");
      tell("refused", message.textContent);
    }
    clearTimeout(timer);
    if (saving) await live.refresh();
    form.removeAttribute("aria-busy");
    sending.delete(form);
  }

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!form.querySelector(".error[data-keep]")) return;
    event.preventDefault();
    if (!sending.has(form)) submit(form, event.submitter);
  });

  // The second half of a double click must not work whatever the first has put under the pointer.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("main :is(button, summary, a)")) event.preventDefault();
  }, true);

  notice.querySelector("button").addEventListener("click", () => (notice.hidden = true));
}
