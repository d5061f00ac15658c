// A long table shows its first rows until asked, so that nothing scrolls but the page.
for (const table of document.querySelectorAll("table")) {
  const count = table.tBodies[0].rows.length;
  if (count <= 12) continue;
  const button = Object.assign(document.createElement("button"), { className: "more" });
  const toggle = () => {
    const folded = table.classList.toggle("folded");
    button.textContent = folded ? `Show all ${count} rows` : "Show the first 10 rows";
    button.setAttribute("aria-expanded", !folded);
  };
  toggle();
  button.addEventListener("click", toggle);
  table.parentElement.after(button);
}

addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((notes) => (notes.open = true)));
