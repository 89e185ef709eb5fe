// Every form works without this file. It adds keys, live progress and a few conveniences.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const result = document.getElementById("result");
const ask = (url, options) => fetch(url, { ...options, headers: { "X-Live": "1" } });

// Live results: a job's part of the page is asked for again until the job ends.

let turn = 0;
let drawn = "";

function draw(html) {
  if (html !== drawn) result.innerHTML = drawn = html;
}

async function follow(request) {
  const mine = ++turn;
  for (let wait = 150; ; wait = Math.min(wait * 1.3, 1500)) {
    try {
      const response = await request();
      const html = await response.text();
      if (mine !== turn) return;
      if (response.redirected && !new URL(response.url).pathname.startsWith("/jobs/")) return location.assign(response.url);
      draw(html);
    } catch {
      if (!result.querySelector("[data-poll]")) return draw('<p class="notice bad">skillpin did not answer. Try again.</p>');
    }
    const done = result.querySelector("[data-done]");
    if (done && document.getElementById("source")) return location.assign(done.dataset.done);
    if (!document.getElementById("source")) all("[data-with-form]", result).forEach((button) => button.remove());
    const open = result.querySelector("[data-poll]");
    if (!open) return result.firstElementChild?.scrollIntoView({ block: "nearest" });
    await new Promise((resolve) => setTimeout(resolve, wait));
    request = () => ask(open.dataset.poll);
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-live]")) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  follow(() => ask(form.getAttribute("action"), { method: "POST", body }));
});

// A preview speaks only for the settings that it was made with.
document.getElementById("source")?.addEventListener("input", () => {
  turn++;
  draw("");
});

const running = result?.querySelector("[data-poll]");
if (running) follow(() => ask(running.dataset.poll));

// Small forms that open from a button.

const closeAllBut = (kept) => all("details.pop[open]").forEach((pop) => (pop.open = pop === kept));
const focusInside = (pop) => pop.querySelector(".panel :is(input:not([type=hidden]), select, button, a)")?.focus();

function open(pop) {
  closeAllBut(pop);
  pop.open = true;
  focusInside(pop);
}

document.addEventListener("click", (event) => {
  const on = (selector) => event.target.closest(selector);
  const summary = on("details.pop > summary");
  if (summary && !summary.parentElement.open) {
    event.preventDefault();
    open(summary.parentElement);
  }
  closeAllBut(on("details.pop"));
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
    return closeAllBut(null);
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.closest("input, textarea, select")) return;
  const control = all("[data-key]").find((each) => each.dataset.key === event.key);
  if (!control) return;
  event.preventDefault();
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
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
}

async function expand(link) {
  const patch = link.closest(".patch");
  link.textContent = "Loading…";
  const response = await ask(link.href).catch(() => null);
  if (!response?.ok) return location.assign(link.href);
  const whole = document.createRange().createContextualFragment(await response.text());
  whole.firstElementChild.id = patch.id;
  patch.replaceWith(whole);
}

// Selecting several in the queue.

for (const master of all("[data-tick-all]")) {
  const boxes = all("[name=item]:enabled", master.form);
  const button = master.form.querySelector("[data-needs-ticks]");
  const count = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    button.disabled = !ticked;
    button.classList.toggle("primary", ticked > 0);
    button.textContent = ticked ? `Adopt ${ticked} selected` : "Adopt selected";
    master.checked = ticked > 0 && ticked === boxes.length;
    master.indeterminate = ticked > 0 && !master.checked;
  };
  master.hidden = false;
  master.disabled = !boxes.length;
  master.addEventListener("change", () => boxes.forEach((box) => (box.checked = master.checked)));
  master.form.addEventListener("change", count);
  count();
}
