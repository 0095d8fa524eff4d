const form = document.querySelector(".filters");
const cases = [...document.querySelectorAll(".case")].map((node) => ({
  node,
  name: node.querySelector(".name").textContent.toLowerCase(),
}));

function filter() {
  const status = form.elements.status.value;
  const text = form.elements.text.value.trim().normalize().toLowerCase();
  let shown = 0;
  for (const { node, name } of cases) {
    node.hidden = !name.includes(text) || (status !== "" && node.dataset.status !== status);
    shown += node.hidden ? 0 : 1;
  }
  form.querySelector("output").value = shown === cases.length ? "" : `${shown} of ${cases.length} shown`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== form.elements.text) {
    event.preventDefault();
    form.elements.text.focus();
  }
});
filter();
