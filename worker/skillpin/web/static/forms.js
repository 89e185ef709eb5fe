// Every form acts once without this file. It stops stray clicks, and warns before typed text is lost.
"use strict";

// The second click of a double click may land on whatever has taken the first button's place.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest("form[method=post] button, button[form], details.pop > summary")) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  true,
);

// A live form stays on the page after it is answered. Sending it again is then a new submission, and no repeat.
function renewLiveForms() {
  for (const once of document.querySelectorAll("form[data-live] [name=once]")) {
    once.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
  }
}
renewLiveForms();

// The server refuses too large a body before it reads the form, so it could not give back what was typed.
for (const upload of document.querySelectorAll("input[data-most-bytes]")) {
  upload.addEventListener("change", () => {
    const isTooLarge = upload.files[0]?.size > Number(upload.dataset.mostBytes);
    upload.setCustomValidity(isTooLarge ? upload.dataset.tooLarge : "");
    if (isTooLarge) upload.reportValidity();
  });
}

const editor = document.querySelector("form.editor");
let isSaving = false;
editor?.addEventListener("submit", () => (isSaving = true));
editor?.addEventListener("input", () => (isSaving = false));
window.addEventListener("pageshow", () => (isSaving = false));
if (editor) {
  window.addEventListener("beforeunload", (event) => {
    const isTypedInto = [...editor.querySelectorAll(".field :is(input, textarea)")].some((each) => each.value !== each.defaultValue);
    const mayAsk = navigator.userActivation?.hasBeenActive ?? true;
    if (mayAsk && !isSaving && (isTypedInto || editor.matches(".unsaved"))) event.preventDefault();
  });
}
