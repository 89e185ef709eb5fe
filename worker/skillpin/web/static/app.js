// Every form works without this file. It adds keys, live progress and a few conveniences.
"use strict";

const findAll = (selector, root = document) => [...root.querySelectorAll(selector)];
const result = document.getElementById("result");
const fetchFragment = (url, options) => fetch(url, { ...options, headers: { "X-Live": "1" } });

// Live results: a job's part of the page is asked for again until the job ends.

let latestRequest = 0;
let shownHtml = "";
let isPreviewShown = false;

function showResult(html) {
  const content = html.replace(/name="once" value="\w+"/g, "");
  if (content === shownHtml) return;
  shownHtml = content;
  result.innerHTML = html;
}

async function pollJob(request) {
  const thisRequest = ++latestRequest;
  for (let wait = 150; ; wait = Math.min(wait * 1.3, 1500)) {
    try {
      const response = await request();
      const html = await response.text();
      if (thisRequest !== latestRequest) return;
      if (response.redirected && !new URL(response.url).pathname.startsWith("/jobs/")) return location.assign(response.url);
      showResult(html);
    } catch {
      if (!result.querySelector("[data-poll]")) return showResult('<p class="notice bad">skillpin did not answer. Try again.</p>');
    }
    const done = result.querySelector("[data-done]");
    if (done && document.getElementById("source")) return location.assign(done.dataset.done);
    if (!document.getElementById("source")) findAll("[data-with-form]", result).forEach((button) => button.remove());
    const runningJob = result.querySelector("[data-poll]");
    if (!runningJob) {
      renewLiveForms();
      return result.firstElementChild?.scrollIntoView({ block: "nearest" });
    }
    await new Promise((resolve) => setTimeout(resolve, wait));
    request = () => fetchFragment(runningJob.dataset.poll);
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-live]")) return;
  event.preventDefault();
  if (form.id === "source") isPreviewShown = Boolean(event.submitter?.matches("[data-preview]"));
  if (result.contains(event.submitter)) {
    // "Cancel the job" is about to take this button's place.
    result.style.pointerEvents = "none";
    setTimeout(() => (result.style.pointerEvents = ""), 700);
  }
  const body = new URLSearchParams(new FormData(form, event.submitter));
  pollJob(() => fetchFragment(form.getAttribute("action"), { method: "POST", body }));
});

// A preview speaks only for the settings that it was made with. A save goes on whatever is typed, so it stays.
document.getElementById("source")?.addEventListener("input", () => {
  if (!isPreviewShown) return;
  latestRequest++;
  showResult("");
});

const running = result?.querySelector("[data-poll]");
if (running) pollJob(() => fetchFragment(running.dataset.poll));

// Small forms that open from a button.

const closeDialogsExcept = (kept) => findAll("details.pop[open]").forEach((pop) => (pop.open = pop === kept));
const focusInside = (pop) => pop.querySelector(".panel :is(input:not([type=hidden]), select, button, a)")?.focus();

function openDialog(pop) {
  closeDialogsExcept(pop);
  pop.open = true;
  focusInside(pop);
}

document.addEventListener("click", (event) => {
  const on = (selector) => event.target.closest(selector);
  const summary = on("details.pop > summary");
  if (summary && !summary.parentElement.open) {
    event.preventDefault();
    openDialog(summary.parentElement);
  }
  closeDialogsExcept(on("details.pop"));
  if (on("[data-copy]")) copy(on("[data-copy]"));
  if (on("[data-theme-switch]")) switchTheme();
  if (on("[data-expand]")) {
    event.preventDefault();
    expand(on("[data-expand]"));
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    document.querySelector("details.pop[open] > summary")?.focus();
    return closeDialogsExcept(null);
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.closest("input, textarea, select")) return;
  const control = findAll("[data-key]").find((each) => each.dataset.key === event.key);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input, textarea")) control.focus({ focusVisible: true });
  control.click();
});

async function copy(button) {
  const input = button.parentElement.querySelector("input");
  input.select();
  await navigator.clipboard?.writeText(input.value);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  localStorage.theme = root.dataset.theme;
}

async function expand(link) {
  const patch = link.closest(".patch");
  link.textContent = "Loading…";
  const response = await fetchFragment(link.href).catch(() => null);
  if (!response?.ok) return location.assign(link.href);
  const whole = document.createRange().createContextualFragment(await response.text());
  whole.firstElementChild.id = patch.id;
  patch.replaceWith(whole);
}

// A click on a line's number starts a comment on that line.

document.addEventListener("click", (event) => {
  const form = document.getElementById("comment");
  const cell = event.target.closest('.patch[id^="file-"] td.n');
  if (!form || !cell?.textContent.trim()) return;
  form.elements.file.selectedIndex = Number(cell.closest(".patch").id.replace("file-", ""));
  form.elements.line.value = cell.textContent.trim();
  // The first column has the pin's numbers.
  if (form.elements.removed) form.elements.removed.checked = cell.cellIndex === 0;
  form.elements.text.focus();
});

// Selecting several in the queue.

for (const selectAll of findAll("[data-tick-all]")) {
  const boxes = findAll("[name=item]:enabled", selectAll.form);
  const button = selectAll.form.querySelector("[data-needs-ticks]");
  const count = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    button.disabled = !ticked;
    button.classList.toggle("primary", ticked > 0);
    button.textContent = ticked ? `Adopt ${ticked} selected` : "Adopt selected";
    selectAll.checked = ticked > 0 && ticked === boxes.length;
    selectAll.indeterminate = ticked > 0 && !selectAll.checked;
  };
  selectAll.hidden = false;
  selectAll.disabled = !boxes.length;
  selectAll.addEventListener("change", () => boxes.forEach((box) => (box.checked = selectAll.checked)));
  selectAll.form.addEventListener("change", count);
  count();
}
