// Traces a sample, file or model through the chain. Users' text is only ever read from attributes and set as text.
const search = document.getElementById("search");
const nodes = JSON.parse(search.dataset.nodes);
const patients = JSON.parse(search.dataset.patients);
const children = nodes.map(() => []);
nodes.forEach((node, number) => node.parents.forEach(parent => children[parent].push(number)));

function reached(starts, next) {
  const found = new Set(starts);
  for (const number of found) next(number).forEach(other => found.add(other));
  return found;
}

// A whole name wins over a part of one, so that P1 does not also trace P10.
function matching(query, isPatient) {
  const having = test => [...nodes.keys()].filter(n => nodes[n].names.some(name => test(name.toLowerCase())));
  const exact = having(name => name === query);
  if (exact.length || isPatient) return [exact, ""];
  return [having(name => name.includes(query)), "No name is exactly this, but some contain it. "];
}

function element(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

function described(patient) {
  return element("div",
    element("p", element("strong", patient.sample), ` is in cohort ${patient.cohort}, in ${patient.files.join(", ")}.`),
    element("ul", ...patient.fates.map(fate => element("li", fate))));
}

function trace() {
  const query = search.value.trim().toLowerCase();
  const named = patients.filter(patient => query && patient.names.some(name => name.toLowerCase() === query));
  document.getElementById("patients").replaceChildren(...named.map(described));
  const [hits, remark] = query ? matching(query, named.length > 0) : [[], ""];
  const later = reached(hits, n => children[n]);
  const earlier = reached(hits.filter(n => nodes[n].isModel && nodes[n].version.includes(query)), n => nodes[n].parents);
  for (const box of document.querySelectorAll(".graph g")) {
    const own = JSON.parse(box.dataset.nodes);
    const traced = own.some(n => later.has(n) || earlier.has(n));
    box.classList.toggle("traced", traced);
    box.classList.toggle("aside", hits.length > 0 && !traced);
    if (traced) box.closest("details").open = true;
  }
  const results = [...later].sort((a, b) => a - b).map(n => nodes[n].result).filter(Boolean);
  document.getElementById("answer").textContent = !query ? ""
    : !hits.length && !named.length ? "No sample, file or model has this name."
    : named.length && results.length ? "Their data went into these models and reports, if only to be normalised or counted:"
    : remark + (results.length ? "It reaches these models and reports:" : "It reaches no model or report.");
  document.getElementById("results").replaceChildren(...results.map(text => element("li", text)));
}

// Where a graph is wider than the screen, its main line is in the middle.
for (const figure of document.querySelectorAll(".cohort figure")) {
  figure.scrollLeft = (figure.scrollWidth - figure.clientWidth) / 2;
}
search.addEventListener("input", trace);
trace();
