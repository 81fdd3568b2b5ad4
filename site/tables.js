// Adds sorting, filtering and collapsing to tables, which are complete without it, and makes each one tab stop.
//   data-sortable         headings become buttons; a .number cell sorts by its data-value, any other by its text
//   data-first="15"       only this many rows show until the reader expands or filters; data-noun names the rows
//   data-filters="ID"     on an input: filters the table with that id, by each row's data-code or its text
// The state is in the URL, as ID-sort, ID-filter and ID-rows.
(() => {
  const { createElement, normalizeText, state } = Site;
  const MAX_PRINTED_ROWS = 100;
  const collator = new Intl.Collator("en");

  function sortRows(rows, heading, sign) {
    const getCell = (row) => row.cells[heading.cellIndex];
    const getValue = (row) => parseFloat(getCell(row).dataset.value);
    const isBlank = (row) => Number.isNaN(getValue(row));
    return rows.toSorted(heading.classList.contains("number")
      ? (a, b) => isBlank(a) - isBlank(b) || sign * (getValue(a) - getValue(b))
      : (a, b) => sign * collator.compare(getCell(a).textContent, getCell(b).textContent));
  }

  /** The state is a column number from 1, negative for a descending order. */
  function enableSorting(table, key, onSort) {
    const originalRows = [...table.tBodies[0].rows];
    const headings = [...table.querySelectorAll("thead th:not([data-unsorted])")];
    const originalOrders = headings.map((heading) => heading.ariaSort);
    let isSorted = false;
    for (const heading of headings) {
      const onclick = () => {
        const isDescending = heading.ariaSort ? heading.ariaSort === "ascending" : heading.classList.contains("number");
        state.update({ [key]: (heading.cellIndex + 1) * (isDescending ? -1 : 1) });
      };
      heading.append(createElement("button", { type: "button", onclick }, ...heading.childNodes));
    }
    state.subscribe([key], (value) => {
      const selected = headings.find((heading) => heading.cellIndex + 1 === Math.abs(value));
      if (!selected && !isSorted) return;
      isSorted = Boolean(selected);
      const order = value > 0 ? "ascending" : "descending";
      headings.forEach((heading, index) => (heading.ariaSort = !selected ? originalOrders[index] : heading === selected ? order : null));
      table.tBodies[0].replaceChildren(...(selected ? sortRows(originalRows, selected, Math.sign(value)) : originalRows));
      onSort();
    });
  }

  function enableCollapsing(table, id, refreshFocus) {
    const { first: collapsedRowCount, noun } = table.dataset;
    const [filterKey, rowsKey] = [`${id}-filter`, `${id}-rows`];
    const input = document.querySelector(`[data-filters="${id}"]`);
    const status = createElement("p", { className: "note", role: "status" });
    const toggle = createElement("button", { type: "button", className: "more" });
    const getText = (row) => (row.dataset.code ? row.cells[0] : row).textContent;
    const getSearchText = (row) => (row.searchText ??= normalizeText(getText(row)));

    function showRows() {
      const rows = [...table.tBodies[0].rows];
      const [query, isExpanded] = [input ? state.get(filterKey).trim() : "", state.get(rowsKey) === "all"];
      const listPlaceNames = (row) => (row.dataset.code ? [[row.dataset.code, getText(row)], [row.dataset.code.slice(0, 2)]] : []);
      const isMatch = query && Site.createMatcher(query, rows.flatMap(listPlaceNames));
      rows.forEach((row, index) => {
        const isHidden = query ? !isMatch(getSearchText(row), row.dataset.code) : !isExpanded && index >= collapsedRowCount;
        if (row.hidden !== isHidden) row.hidden = isHidden;
      });
      table.classList.toggle("print-all", !query && rows.length <= MAX_PRINTED_ROWS);
      status.textContent = query ? `Showing ${rows.filter((row) => !row.hidden).length} of ${rows.length} ${noun}.` : "";
      toggle.hidden = Boolean(query) || rows.length <= collapsedRowCount;
      toggle.textContent = isExpanded ? "Show fewer" : `Show all ${Site.format.formatCount(rows.length)} ${noun}`;
      toggle.ariaExpanded = isExpanded;
      refreshFocus();
    }

    toggle.addEventListener("click", (event) => {
      const wasExpanded = state.get(rowsKey) === "all";
      state.update({ [rowsKey]: wasExpanded ? "" : "all" });
      const isKeyboard = event.detail === 0; // The button keeps the focus, so a keyboard user must still see it.
      if (wasExpanded || isKeyboard) toggle.scrollIntoView({ block: "nearest" });
    });
    (table.closest(".scroller") ?? table).after(toggle, ...(input ? [status] : []));
    if (input) state.bindInput(input, filterKey);
    if ("sortable" in table.dataset) enableSorting(table, `${id}-sort`, showRows);
    state.subscribe([filterKey, rowsKey], showRows);
  }

  document.querySelectorAll("table").forEach((table, index) => {
    const id = table.id || `table${index + 1}`;
    table.refreshFocus = Site.enableRovingFocus(table, "a[href], button");
    if (table.dataset.first) enableCollapsing(table, id, table.refreshFocus);
    else if ("sortable" in table.dataset) enableSorting(table, `${id}-sort`, table.refreshFocus);
    table.refreshFocus();
    if (table.querySelector("[tabindex]")) table.closest(".scroller")?.removeAttribute("tabindex");
    table.dataset.ready = "";
  });
})();
