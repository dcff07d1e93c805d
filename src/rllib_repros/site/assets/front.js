// The front page: search and filters choose and order the rows of the heat map.
"use strict";

(() => {
  const LABELS = { strong: "Match", possible: "Possible match", words: "Closest by words" };
  const FILTERS = ["topic", "kind", "stack", "ray"];
  const byId = (id) => document.getElementById(id);
  const [form, query, list, map] = ["search", "query", "rows", "map"].map(byId);
  const rows = new Map(CORPUS.repros.map((repro, number) => [repro, list.children[number]]));
  const lineOf = (ray) => ray.split(".", 2).join(".");
  const LINES = [...new Set(CORPUS.releases.map(lineOf))];
  const chosen = () => Object.fromEntries(FILTERS.map((name) => [name, form.elements[name].value]));

  function passes(repro, { topic, kind, stack, ray }) {
    return (
      (!topic || repro.topic === topic) &&
      (!kind || repro.kind === kind || (kind === "silent" && repro.silent)) &&
      (!stack || repro.stack === stack || repro.stack === "any") &&
      (!ray || repro.failsOn[CORPUS.releases.indexOf(ray)] === "1")
    );
  }

  // One word, even half typed, is too little for an answer. It keeps the rows that contain it.
  function containing(piece) {
    const title = (repro) => rows.get(repro).querySelector("a").textContent.toLowerCase();
    const holds = (repro) => `${repro.topic} ${repro.slug} ${title(repro)}`.includes(piece);
    return piece ? CORPUS.repros.filter(holds) : CORPUS.repros;
  }

  function showAnswer(match) {
    byId("answer").hidden = !match;
    if (!match) return;
    const link = rows.get(match.repro).querySelector("a");
    byId("answer-label").textContent = LABELS[match.confidence];
    byId("answer-title").replaceChildren(...link.cloneNode(true).childNodes);
    byId("answer-title").href = link.href;
    byId("answer-diff").href = `${link.href}#fix`;
    // Both were escaped when the site was built. Nothing that is pasted gets here.
    byId("answer-cause").innerHTML = match.repro.causeHtml;
    byId("answer-fix").innerHTML = match.repro.fixHtml;
    byId("answer-versions").textContent = match.repro.versions;
    byId("answer-why").textContent = match.why;
  }

  function update() {
    const filters = chosen();
    const answer = query.value.trim() ? explain(query.value) : null;
    const matched = answer?.matches.map((match) => match.repro) ?? [];
    const found = matched.length ? matched : containing(query.value.trim().toLowerCase());
    const shown = found.filter((repro) => passes(repro, filters));
    list.replaceChildren(...shown.map((repro) => rows.get(repro)));
    showAnswer(answer?.matches.find((match) => match.repro === shown[0]));

    const some = shown.length < rows.size ? `${shown.length} of ` : "";
    const failing = filters.ray ? `, failing on Ray ${filters.ray}` : "";
    byId("count").textContent = `${some}${rows.size} repros${failing}`;
    byId("nothing").hidden = shown.length > 0;
    byId("filtered").hidden = !found.length;
    byId("unknown").hidden = found.length > 0;
    byId("generic").hidden = found.length > 0 || !answer?.generic;
    map.classList.toggle("chosen", Boolean(filters.ray));
    map.style.setProperty("--chosen", LINES.indexOf(lineOf(filters.ray)));
  }

  // Filters go into the address, so that a view can be linked to. What is pasted never does.
  function saveFilters() {
    const set = Object.entries(chosen()).filter(([, value]) => value);
    history.replaceState(null, "", `#${new URLSearchParams(set)}`);
    update();
  }

  function loadFilters() {
    const saved = new URLSearchParams(location.hash.slice(1));
    for (const name of FILTERS) {
      const select = form.elements[name];
      select.value = saved.get(name) ?? "";
      select.selectedIndex = Math.max(select.selectedIndex, 0);
    }
    update();
  }

  query.addEventListener("input", update);
  for (const name of FILTERS) form.elements[name].addEventListener("change", saveFilters);
  byId("unfilter").addEventListener("click", () => {
    for (const name of FILTERS) form.elements[name].value = "";
    saveFilters();
    query.focus();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== query && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      query.focus();
    } else if (event.key === "Escape" && event.target === query) {
      query.value = "";
      update();
    }
  });
  addEventListener("hashchange", loadFilters);
  // Not at once: after Back, the browser restores the pasted text only as it shows the page.
  addEventListener("pageshow", loadFilters);
})();
