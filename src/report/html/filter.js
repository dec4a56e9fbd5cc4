// Filters the findings. The page is complete without it.

/** @type {HTMLFormElement | null} */
const form = document.querySelector("form#filters");
/** @type {HTMLDetailsElement[]} */
const findings = Array.from(document.querySelectorAll("details.finding"));

/** @param {HTMLFormElement} filters */
function applyFilters(filters) {
  const chosen = new FormData(filters);
  const words = String(chosen.get("text")).toLowerCase().split(/\s+/).filter(Boolean);
  const facets = ["severity", "stage", "unit"].filter((facet) => chosen.get(facet));
  for (const finding of findings) {
    const text = words.length > 0 ? finding.textContent.toLowerCase() : "";
    const hasFacets = facets.every((facet) => finding.dataset[facet]?.split(" ").includes(String(chosen.get(facet))));
    finding.hidden = !(hasFacets && words.every((word) => text.includes(word)));
  }
  const shown = findings.filter((finding) => !finding.hidden).length;
  filters.querySelector("output")?.replaceChildren(`${shown} of ${findings.length}`);
}

/**
 * Opens the finding that a link leads to, even if the filters hide it.
 * @param {HTMLFormElement} filters
 * @param {string} fragment
 */
function reveal(filters, fragment) {
  const finding = findings.find(({ id }) => `#${id}` === fragment);
  if (finding?.hidden) {
    filters.reset();
    applyFilters(filters);
  }
  finding?.setAttribute("open", "");
}

if (form) {
  form.hidden = false;
  for (const event of ["input", "change"]) form.addEventListener(event, () => applyFilters(form));
  form.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("click", ({ target }) => {
    if (target instanceof Element) reveal(form, target.closest("a")?.hash ?? "");
  });
  applyFilters(form);
  reveal(form, location.hash);
}
