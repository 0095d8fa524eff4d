"use strict";

document.addEventListener("click", async (event) => {
  const button = event.target.closest(".copy");
  if (!button) return;
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected"; // a page served without https may not write to the clipboard
  }
});

if (document.getElementById("cases")) filterCases(document.getElementById("cases"));

function filterCases(section) {
  const form = section.querySelector(".filters");
  const radios = [...form.querySelectorAll("[name=status]")];
  const statesWorstFirst = radios.map((radio) => radio.value);
  const boxes = [...form.querySelectorAll("[name=reviewer]")];
  const fields = [...form.querySelectorAll("select, [type=search]")];
  const heldOut = JSON.parse(section.dataset.heldOut);
  const cases = [...section.querySelectorAll(".case")].map((node) => ({ node, ...JSON.parse(node.dataset.facts) }));
  const openAtFirst = cases.filter((each) => each.node.open);
  const plain = (text) => text.normalize().toLowerCase();
  const valueOf = (name) => form.elements[name]?.value ?? "";
  let opened = new Set(); // the open cases, the latest last
  let chosen = new Set(); // the ticked reviewers; none stands for all
  let isTyping = false;
  const isChosen = (who) => !chosen.size || who === undefined || chosen.has(who);
  const own = (reviews) => reviews.filter(([who]) => isChosen(who));

  function textOf(each) {
    each.text ??= [...each.node.querySelectorAll(".words, .text, .line code")]
      .filter((part) => isChosen(part.closest("[data-by]")?.dataset.by))
      .map((part) => plain(part.textContent))
      .join("\n");
    return each.text;
  }

  function hasProblem(each, problem, category) {
    const fits = (about) => !category || about === category;
    if (problem !== "missed-by-all") {
      const isIt = ([kind, about]) => kind === problem && (fits(about) || (!about && kind !== "missed"));
      return own(each.reviews).some((review) => review[2].some(isIt));
    }
    const misses = own(each.missed).map(([, defects]) => new Set(defects));
    return misses.length > 0 && each.categories.some((about, at) => fits(about) && misses.every((set) => set.has(at)));
  }

  function chooseReviewers() {
    const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
    if (ticked.length === chosen.size && ticked.every((who) => chosen.has(who))) return;
    chosen = new Set(ticked);
    for (const each of cases) each.text = undefined;
    for (const node of section.querySelectorAll("[data-by]")) node.hidden = !isChosen(node.dataset.by);
    for (const node of section.querySelectorAll("[data-all]")) node.hidden = chosen.size > 0;
  }

  function apply() {
    chooseReviewers();
    const [status, category, problem] = ["status", "category", "problem"].map(valueOf);
    const words = plain(valueOf("words")).split(/\s+/).filter(Boolean);
    const stateOf = (reviews) => statesWorstFirst.find((state) => own(reviews).some((review) => review[1] === state));
    const counts = new Map();
    const count = (state, many) => [state, ""].forEach((key) => counts.set(key, (counts.get(key) ?? 0) + many));
    let shown = 0;
    for (const each of cases) {
      const state = stateOf(each.reviews);
      const fits =
        state !== undefined &&
        (!category || each.categories.includes(category)) &&
        (!problem || hasProblem(each, problem, category)) &&
        words.every((word) => textOf(each).includes(word));
      if (fits) count(state, each.weight);
      each.node.hidden = !fits || (status !== "" && state !== status);
      if (!each.node.hidden) shown += each.weight;
    }
    // Nothing but its result may be asked of a held-out case.
    const hiddenStates = category || problem || words.length ? [] : heldOut.map(stateOf);
    for (const state of hiddenStates) count(state, 1);
    const withheld = hiddenStates.filter((state) => !status || state === status).length;
    for (const radio of radios) radio.nextElementSibling.textContent = counts.get(radio.value) ?? 0;
    section.querySelector(".held-out")?.toggleAttribute("hidden", !withheld);
    section.querySelector(".nothing").hidden = shown + withheld > 0;
    const total = cases.reduce((sum, each) => sum + each.weight, heldOut.length);
    const unsearched = heldOut.length > hiddenStates.length ? `; ${heldOut.length} held out and not searched` : "";
    const ofThem = withheld ? `, ${withheld} of them held out` : unsearched;
    form.querySelector("output").value = shown + withheld === total ? "" : `${shown + withheld} of ${total}${ofThem}`;
  }

  function writeAddress({ replace = false } = {}) {
    const address = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    for (const each of opened) if (!each.node.hidden) address.append("case", each.name);
    if (openAtFirst.length && !address.has("case")) address.set("case", ""); // or a reload would open those again
    if (`${address}` !== location.hash.slice(1)) history[replace ? "replaceState" : "pushState"](null, "", `#${address}`);
  }

  function readAddress() {
    const address = new URLSearchParams(location.hash.slice(1));
    // A link from another run may name what this one lacks.
    (radios.find((radio) => radio.value === address.get("status")) ?? radios[0]).checked = true;
    for (const box of boxes) box.checked = address.getAll("reviewer").includes(box.value);
    for (const field of fields) {
      field.value = address.get(field.name) ?? "";
      if (field.selectedIndex === -1) field.value = "";
    }
    isTyping = false;
    apply();
    const byName = new Map(cases.map((each) => [each.name, each]));
    const linked = address.getAll("case").flatMap((name) => byName.get(name) ?? []);
    opened = new Set(address.has("case") ? linked : openAtFirst);
    for (const each of cases) each.node.open = opened.has(each);
    for (const each of linked) each.node.hidden = false;
    linked.at(-1)?.node.querySelector("summary").focus({ preventScroll: true });
    linked.at(-1)?.node.scrollIntoView();
  }

  function changed(event) {
    apply();
    // One step of Back undoes a whole word, and not a letter.
    const typed = event.target === form.elements.words;
    writeAddress({ replace: typed && isTyping });
    isTyping = typed;
  }

  form.addEventListener("input", changed);
  form.addEventListener("reset", (event) => setTimeout(changed, 0, event));
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const each of cases) {
    each.node.querySelector("summary").addEventListener("click", (event) => {
      if (event.target.closest("a")) return;
      opened[each.node.open ? "delete" : "add"](each);
      isTyping = false;
      writeAddress();
    });
  }
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== form.elements.words) {
      event.preventDefault();
      form.elements.words.focus();
    }
  });
  addEventListener("popstate", readAddress);

  // What scrolls into view, by a link or by Tab, must not come to lie under the filters.
  function keepClearOfFilters() {
    const sticks = getComputedStyle(form).position === "sticky";
    section.style.setProperty("--clear", `${(sticks ? form.offsetHeight : 0) + 8}px`);
  }
  new ResizeObserver(keepClearOfFilters).observe(form);
  keepClearOfFilters();
  section.addEventListener("focusin", ({ target }) => {
    const isCovered = target.getBoundingClientRect().top < form.getBoundingClientRect().bottom;
    if (isCovered && !form.contains(target) && target.matches(":focus-visible")) target.scrollIntoView();
  });
  readAddress();
}
