// @ts-check
// Sends forms without leaving the page until that has worked, and keeps what is typed for as long as the tab is open.

import { morph, pageOf } from "./morph.js";

const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));
const problem = /** @type {HTMLElement} */ (document.getElementById("problem"));

/** @typedef {HTMLTextAreaElement | HTMLInputElement | HTMLSelectElement} Field */

/** @param {ParentNode} within */
const fieldsOf = (within) => /** @type {NodeListOf<Field>} */ (within.querySelectorAll("textarea[id], input[id], select[id]"));

/** @param {Field} field @returns {field is HTMLInputElement & {type: "radio"}} */
const isRadio = (field) => field.type === "radio";

/** @param {Field} field */
export const draftKey = (field) => `${location.pathname}${new URLSearchParams(location.search).get("repository") ?? ""} ${isRadio(field) ? field.name : field.id}`;

/** Gives a box back to each draft whose ask was settled in some other way. */
function showSettledDrafts() {
  for (const [key, draft] of Object.entries(sessionStorage)) {
    const box = Object.assign(document.createElement("textarea"), { id: key.split(" ").at(-1), ariaLabel: "What you had written" });
    if (!draft || !box.id.startsWith("reply-") || key !== draftKey(box) || document.getElementById(box.id)) continue;
    const card = Object.assign(document.createElement("section"), { id: box.id.replace("reply", "ask"), className: "card form ask answered" });
    card.append(box);
    document.getElementById("asks")?.append(card);
  }
}

/**
 * Forgets the drafts that a form has delivered. Of the asks, those are the one whose button was pressed, and those that it has closed.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @param {Response} response
 */
async function forgetSent(form, button, response) {
  const after = "partlySent" in form.dataset ? await pageOf(response) : undefined;
  for (const field of fieldsOf(form)) {
    const ask = field.closest(".ask");
    if (!after || ask?.contains(button) || !(ask?.matches(".answered") || after.getElementById(field.id))) sessionStorage.removeItem(draftKey(field));
  }
}

function restoreDrafts() {
  for (const field of fieldsOf(document)) {
    const draft = sessionStorage.getItem(draftKey(field));
    if (isRadio(field)) field.checked = field.value === draft;
    else if (draft !== null) field.value = draft;
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  const address = new URL(button?.getAttribute("formaction") ?? form.getAttribute("action") ?? "", location.href);
  const data = new FormData(form, button);
  const body = form.enctype === "multipart/form-data" ? data : new URLSearchParams([...data].map(([name, value]) => [name, String(value)]));
  const response = await fetch(address, { method: "POST", body }).catch(() => undefined);
  offline.hidden = !!response && response.status !== 401;
  if (!response || !offline.hidden) {
    problem.textContent = "That was not sent, or got no answer. What you typed is still here: send it again when the server is back.";
  } else if (response.redirected) {
    await forgetSent(form, button, response);
    form.reset();
    // A form whose address names a place on the page stays there.
    if (address.hash) location.reload();
    else location.assign(response.url);
    return;
  } else if (response.ok) {
    morph(await pageOf(response));
  } else {
    const page = await pageOf(response);
    problem.textContent = (page.querySelector("main [role=alert]") ?? page.body).textContent;
  }
  document.body.ariaBusy = null;
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  // A second click must not start a second run.
  if (document.body.ariaBusy) return;
  document.body.ariaBusy = "true";
  problem.textContent = "";
  send(form, event.submitter);
});
document.addEventListener("input", (event) => {
  const field = /** @type {Field} */ (event.target);
  problem.textContent = "";
  if (field.id) sessionStorage.setItem(draftKey(field), field.value);
});
addEventListener("pageshow", () => (document.body.ariaBusy = null));
showSettledDrafts();
restoreDrafts();
