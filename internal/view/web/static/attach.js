// @ts-check
// Lets a form take files that are pasted, dropped or chosen, and shows each with a way to remove it.

const previewHeight = 192;
const problem = /** @type {HTMLElement} */ (document.getElementById("problem"));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} part names it for the style sheet
 */
function make(tag, part, text = "") {
  const element = document.createElement(tag);
  element.part.add(part);
  element.textContent = text;
  return element;
}

/** @param {number} bytes */
const sizeOf = (bytes) => (bytes < 1 << 20 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / (1 << 20)).toFixed(1)} MB`);

/**
 * Draws an image, since a page may load none but the server's. It rejects a file that is no image.
 * @param {File} file
 */
async function previewOf(file) {
  const image = await createImageBitmap(file);
  const canvas = make("canvas", "preview");
  const scale = Math.min(1, previewHeight / image.height, (2 * previewHeight) / image.width);
  [canvas.width, canvas.height] = [Math.ceil(image.width * scale), Math.ceil(image.height * scale)];
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  image.close();
  return canvas;
}

/** Wraps a form's file input. Its list is in a shadow root, which updates of the page leave alone. */
class AttachedFiles extends HTMLElement {
  /** @type {Set<File>} */
  files = new Set();
  refusal = make("div", "refusal");

  constructor() {
    super();
    this.refusal.role = "alert";
    this.attachShadow({ mode: "open" }).append(document.createElement("slot"));
    // A browser replaces the input's files with those chosen last.
    this.addEventListener("change", () => this.add([...(this.input.files ?? [])].filter((file) => !this.files.has(file))));
  }

  get input() {
    return /** @type {HTMLInputElement} */ (this.querySelector("input"));
  }

  /** @param {File[]} files */
  add(files) {
    const [most, megabytes] = [Number(this.dataset.files), Number(this.dataset.megabytes)];
    this.refusal.remove();
    for (const file of files) {
      const size = [...this.files].reduce((sum, other) => sum + other.size, file.size);
      if (this.files.size < most && size <= megabytes << 20) {
        this.files.add(file);
        this.shadowRoot?.append(this.rowOf(file));
      } else {
        this.refusal.textContent = `${file.name} (${sizeOf(file.size)}) was not attached: the limit is ${most} files, of ${megabytes} MB in all.`;
        this.shadowRoot?.append(this.refusal);
      }
    }
    this.fillInput();
  }

  /** @param {File} file */
  rowOf(file) {
    const [row, remove] = [make("div", "file"), make("button", "remove", "Remove")];
    row.append(make("span", "name", `${file.name} · ${sizeOf(file.size)}`), remove);
    if (file.type.startsWith("image/")) previewOf(file).then((preview) => row.prepend(preview), () => {});
    remove.ariaLabel = `Remove ${file.name}`;
    remove.onclick = () => {
      this.files.delete(file);
      row.remove();
      this.refusal.remove();
      this.fillInput();
      this.input.focus();
    };
    return row;
  }

  fillInput() {
    const all = new DataTransfer();
    for (const file of this.files) all.items.add(file);
    this.input.files = all.files;
  }
}
customElements.define("attached-files", AttachedFiles);

/** A page has at most one form that takes files. */
const holder = () => /** @type {AttachedFiles | null} */ (document.querySelector("attached-files"));

/**
 * Browsers call every pasted picture image.png, and a later attachment replaces one of the same name.
 * @param {File} file
 */
function named(file) {
  const time = new Date().toLocaleString("sv").replace(/\D/g, "");
  return file.name === "image.png" ? new File([file], `screenshot-${time}.png`, { type: file.type }) : file;
}

document.addEventListener("paste", (event) => {
  const [into, data] = [holder(), event.clipboardData];
  // What is copied from a document or a spreadsheet comes as text, and as a picture of that too.
  if (!data?.files.length || (data.types.includes("text/html") && data.types.includes("text/plain"))) return;
  event.preventDefault();
  if (into) into.add([...data.files].map(named));
  else problem.textContent = "That was not attached. Only a new request takes files, and the conversation of a run that has ended.";
});
document.addEventListener("dragover", (event) => {
  if (holder() && event.dataTransfer?.types.includes("Files")) event.preventDefault();
});
document.addEventListener("drop", (event) => {
  const [into, files] = [holder(), event.dataTransfer?.files];
  if (!into || !files?.length) return;
  event.preventDefault();
  into.add([...files]);
});
document.addEventListener("reset", (event) => {
  const within = /** @type {AttachedFiles | null} */ (/** @type {HTMLFormElement} */ (event.target).querySelector("attached-files"));
  within?.files.clear();
  within?.shadowRoot?.replaceChildren(document.createElement("slot"));
});
