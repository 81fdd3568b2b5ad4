// Filters the whole ledger (Site.ledger) and shows a page of it. The URL holds q, firm, race, from, to, status and rows.
(() => {
  const table = document.getElementById("ledger-table");
  if (!table) return;
  const { createElement, normalizeText, state } = Site;
  const { formatCount } = Site.format;
  const [FIRST_PAGE_SIZE, PAGE_SIZE] = [30, 100];
  const MONTHS = "january february march april may june july august september october november december".split(" ");
  const { columns, place_names: placeNames } = Site.ledger;
  const rowIndices = columns.status[1].map((_, index) => index);
  const getControl = (name) => document.getElementById(`ledger-${name}`);
  const getCell = (name, index) => columns[name][0][columns[name][1][index]];
  const getCells = (index, ...names) => names.map((name) => getCell(name, index)).filter(Boolean);
  const searchTexts = [];
  const getSearchText = (index) => (
    searchTexts[index] ??= normalizeText(getCells(index, "pollster", "firm", "race_name", "ended", "sample", "matchup", "status", "outlier", "detail").join(" "))
  );

  function renderRow(index) {
    const [pollster, firm, url, status, outlier] = ["pollster", "firm", "url", "status", "outlier"].map((name) => getCell(name, index));
    const createLine = (text) => (text ? [" ", createElement("small", { className: "line" }, text)] : []);
    return createElement("tr", {},
      createElement("th", { scope: "row", className: "name" },
        createElement("span", {}, url ? createElement("a", { href: url, rel: "nofollow noopener" }, pollster) : pollster),
        ...createLine(firm !== pollster && `Grouped with ${firm}`),
        ...createLine(getCells(index, "race_name", "ended", "sample").join(" · ")),
        ...createLine(getCell("matchup", index))),
      createElement("td", { className: "number" }, getCell("shares", index)),
      createElement("td", { className: "status" },
        createElement("span", {}, status),
        ...(outlier ? [" ", createElement("span", { className: "flag" }, outlier)] : []),
        ...createLine(getCell("detail", index))));
  }

  /** Splits a query into the ISO prefix of a date in it (`October 2016`, `Oct 3 2016`, `2016-10`) and the other words. */
  function extractDate(query) {
    const text = normalizeText(query);
    const pad = (number) => number && String(number).padStart(2, "0");
    for (const [match, name, day, year] of text.matchAll(/\b([a-z]{3,9}) (?:(\d\d?) )?(\d{4})\b/g)) {
      const month = MONTHS.findIndex((month) => month.startsWith(name)) + 1;
      if (month) return [[year, pad(month), pad(day)].filter(Boolean).join("-"), text.replace(match, "")];
    }
    const [isoDate] = text.match(/\b20\d\d [01]\d( [0-3]\d)?\b/) ?? [""];
    return [isoDate.replaceAll(" ", "-"), text.replace(isoDate, "")];
  }

  function showRows(query, firm, race, from, to, status, rowLimit) {
    const [datePrefix, words] = extractDate(query);
    const isMatch = words.trim() && Site.createMatcher(words, Object.entries(placeNames));
    const matches = rowIndices.filter((index) => {
      const date = getCell("end_date", index);
      return (!firm || getCells(index, "firm", "pollster").includes(firm))
        && (!race || getCell("race", index) === race)
        && date.startsWith(datePrefix) && date >= from && (!to || (date && date <= to))
        && (!status || (status === "Outlier" ? getCell("outlier", index) : getCell("status", index) === status))
        && (!isMatch || isMatch(getSearchText(index), getCell("unit", index)));
    });
    const shown = matches.slice(0, Number(rowLimit) > 0 ? Number(rowLimit) : FIRST_PAGE_SIZE);
    table.tBodies[0].replaceChildren(...shown.map(renderRow));
    table.refreshFocus();
    const isComplete = shown.length === matches.length;
    moreButton.ariaDisabled = isComplete;
    moreButton.hidden = isComplete && !rowLimit; // Hiding it after a press would lose the focus.
    getControl("count").textContent = matches.length
      ? `Showing ${formatCount(shown.length)} of ${formatCount(matches.length, "row")}.`
      : "No row matches.";
  }

  /** Fills a select from `labels` (by value), plus the URL's value if the ledger lacks it. */
  function fillSelect(key, labels) {
    const select = getControl(key);
    if (!select) return;
    select.append(...[...labels].sort((a, b) => a[1].localeCompare(b[1], "en")).map(([value, label]) => new Option(label, value)));
    state.subscribe([key], (value) => {
      if (![...select.options].some((option) => option.value === value)) select.append(new Option(placeNames[value] ?? value, value));
    });
  }

  const moreButton = getControl("more");
  const raceNames = new Map(rowIndices.map((index) => [getCell("race", index), getCell("race_name", index)]).filter(([race]) => race));
  const isAmbiguous = (name) => [...raceNames.values()].filter((other) => other === name).length > 1;
  fillSelect("firm", new Map(columns.firm[0].map((firm) => [firm, firm])));
  fillSelect("race", [...raceNames].map(([race, name]) => [race, isAmbiguous(name) ? `${name} (${race})` : name]));
  for (const [key, name] of Object.entries({ q: "search", firm: "firm", race: "race", from: "from", to: "to" })) {
    if (!getControl(name)) continue;
    state.bindInput(getControl(name), key);
    getControl(name).addEventListener("input", () => state.update({ rows: "" }));
  }
  const FILTER_KEYS = ["q", "firm", "race", "from", "to", "status", "rows"];
  Site.bindSwitch("ledger-status", () => {}, "status");
  getControl("reset")?.addEventListener("click", () => state.update(Object.fromEntries(FILTER_KEYS.map((key) => [key, ""]))));
  moreButton.addEventListener("click", (event) => {
    if (moreButton.ariaDisabled === "true") return;
    state.update({ rows: table.tBodies[0].rows.length + PAGE_SIZE });
    if (event.detail === 0) moreButton.scrollIntoView({ block: "nearest" });
  });
  state.subscribe(FILTER_KEYS, showRows);
})();
