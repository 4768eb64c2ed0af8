// Every page works without this script. It adds local times, copy buttons, dropping a file and polling.
"use strict";

const LONGEST_WAIT = 10000;

const localTime = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

function all(root, selector) {
  return [...(root.matches(selector) ? [root] : []), ...root.querySelectorAll(selector)];
}

// A new answer replaces the element. The longer none comes, the less often we ask.
function poll(element) {
  const start = Date.now();
  const wait = () => {
    if (!element.isConnected) return;
    setTimeout(ask, Math.max(element.dataset.poll, Math.min((Date.now() - start) / 10, LONGEST_WAIT)));
  };
  const ask = () => {
    const selection = getSelection();
    const isBeingCopied = !selection.isCollapsed && element.contains(selection.anchorNode);
    if (document.hidden || isBeingCopied) wait();
    else htmx.trigger(element, "poll");
  };
  element.addEventListener("htmx:afterRequest", wait);
  wait();
}

function offerCopy(button) {
  if (!navigator.clipboard) return;
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.firstChild.textContent = "Copied";
    setTimeout(() => { button.firstChild.textContent = "Copy"; }, 2000);
  });
}

function acceptDrops(zone) {
  const input = zone.querySelector("input[type=file]");
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if (!event.dataTransfer.files.length) return;
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change"));
  });
  input.addEventListener("change", () => {
    const limit = input.dataset.maxBytes;
    let problem = "";
    if (input.files.length > 1 && !input.multiple) problem = "Choose one file.";
    else if (input.files[0]?.size > limit) problem = `A file can be at most ${limit / 1e6} MB.`;
    input.setCustomValidity(problem);
    if (problem) input.reportValidity();
  });
}

htmx.onLoad((root) => {
  for (const time of all(root, "time[datetime*=T]")) {
    time.title = time.textContent;
    time.textContent = localTime.format(new Date(time.dateTime));
  }
  all(root, "[data-poll]").forEach(poll);
  all(root, "[data-copy]").forEach(offerCopy);
  all(root, ".drop").forEach(acceptDrops);
});
