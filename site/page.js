// What every page loads: its data, state in the URL, text matching, keyboard navigation and the masthead's search.
Site.data = JSON.parse(document.getElementById("chart-data")?.textContent ?? "{}");
Site.getUrl = (path) => document.documentElement.dataset.root + path;
Site.getPlaceUrl = (code) => Site.getUrl(`states/${code}/index.html`);
Site.createElement = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

// The URL fragment (#key=value&...) is the only store of control state. A control writes to it, and a listener sets
// both the control and the content from it, so that all three agree after Back, a reload or a shared link.
Site.state = (() => {
  const listeners = [];
  const notify = () => listeners.forEach((listener) => listener());
  const parse = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
  const get = (key) => parse().get(key) ?? "";

  /** Sets each key of `changes`. An empty value removes its key. */
  function update(changes) {
    const parameters = parse();
    for (const [key, value] of Object.entries(changes)) {
      if (value) parameters.set(key, value);
      else parameters.delete(key);
    }
    parameters.sort();
    const url = new URL(location.href);
    url.hash = String(parameters).replaceAll("%2C", ",");
    history.replaceState(null, "", url);
    notify();
  }

  /** Calls `listener` with the values of `keys`, now and whenever one of them changes. */
  function subscribe(keys, listener) {
    let previous;
    const notifyIfChanged = () => {
      const values = keys.map(get);
      if (previous === (previous = JSON.stringify(values))) return;
      listener(...values);
    };
    listeners.push(notifyIfChanged);
    notifyIfChanged();
  }

  /** Keeps the value of an input or a select equal to that of `key`. */
  function bindInput(input, key) {
    input.autocomplete = "off"; // The browser must not restore a value of its own.
    input.addEventListener("input", () => update({ [key]: input.value }));
    subscribe([key], (value) => input.value !== value && (input.value = value));
  }

  addEventListener("hashchange", notify);
  return { get, update, subscribe, bindInput };
})();

/** Calls `onChange` with the value of the switch's pressed button, now and on each change. Does nothing without the switch. */
Site.bindSwitch = (id, onChange, key = id) => {
  const buttons = [...(document.getElementById(id)?.querySelectorAll("button") ?? [])];
  if (!buttons.length) return;
  for (const button of buttons) {
    button.addEventListener("click", () => Site.state.update({ [key]: button === buttons[0] ? "" : button.value }));
  }
  Site.state.subscribe([key], (value) => {
    const pressed = buttons.find((button) => button.value === value) ?? buttons[0];
    for (const button of buttons) button.setAttribute("aria-pressed", button === pressed);
    onChange(pressed.value);
  });
};

/** Copies the page's URL on a click of `button`, and reports the outcome in `status`. */
Site.enableCopyLink = (button, status) => button.addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(location.href);
    status.textContent = "Copied.";
  } catch {
    status.textContent = "Copy this page’s address: it holds your choices.";
  }
});

/** Returns `text` as lower-case words separated by single spaces, without accents or punctuation. */
Site.normalizeText = (text) => text.normalize("NFD").replace(/[\p{M}.'’]/gu, "").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim();

/**
 * Returns a predicate of (normalized text, code). A query that is a code or a name in `placeNames` ([code, name]
 * pairs) matches that place with its districts and races. Otherwise each term must start a word of the text.
 */
Site.createMatcher = (query, placeNames = []) => {
  const normalized = Site.normalizeText(query);
  const [placeCode] = placeNames.find((names) => names.some((name) => Site.normalizeText(name) === normalized)) ?? [];
  if (placeCode) return (_, code) => `${code}-`.startsWith(`${placeCode}-`);
  const terms = normalized.split(" ").map((term) => ` ${term}`);
  return (text) => terms.every((term) => ` ${text}`.includes(term));
};

/**
 * Makes the elements in `container` that match `selector` a single tab stop, with the arrow keys, Home and End moving
 * among them. Returns a function to call after the elements change.
 */
Site.enableRovingFocus = (container, selector) => {
  let current;
  const listItems = () => [...container.querySelectorAll(selector)].filter((item) => !item.closest("[hidden]"));
  function refresh() {
    const items = listItems();
    if (!items.includes(current)) [current] = items;
    for (const item of items) item.setAttribute("tabindex", item === current ? 0 : -1);
  }
  container.addEventListener("focusin", ({ target }) => {
    if (!target.matches(selector)) return;
    current?.setAttribute("tabindex", -1);
    (current = target).setAttribute("tabindex", 0);
  });
  container.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step || event.altKey || event.metaKey || !event.target.matches(selector)) return;
    event.preventDefault();
    const items = listItems();
    items[Math.max(0, Math.min(items.indexOf(event.target) + step, items.length - 1))].focus();
  });
  refresh();
  return refresh;
};

// The staleness warning uses the reader's clock, because a scheduler that has stopped cannot report it.
(() => {
  const MILLISECONDS_PER_DAY = 864e5;
  const { formatCount, formatDate } = Site.format;
  const warning = document.getElementById("stale");
  if (!warning) return;

  function updateWarning() {
    const { asOf, electionDay, after } = warning.dataset;
    const today = Date.parse(`${new Date().toLocaleDateString("en-US", { timeZone: "America/New_York" })} UTC`);
    const ageInDays = Math.round((today - Date.parse(asOf)) / MILLISECONDS_PER_DAY);
    const isElectionOver = today > Date.parse(electionDay);
    warning.hidden = !isElectionOver && ageInDays < Number(after);
    if (warning.hidden) return;
    warning.textContent = isElectionOver
      ? `The election was held on ${formatDate(electionDay)}. This is the last forecast before it, from ${formatDate(asOf)}.`
      : `This forecast is ${formatCount(ageInDays, "day")} old. It has not been updated since ${formatDate(asOf)}.`;
  }

  updateWarning();
  document.addEventListener("visibilitychange", updateWarning);
})();

// The masthead's search opens the only page that matches, or lists several.
(() => {
  const ALIASES = { US: "national nation nationwide usa america popular vote", DC: "washington dc" };
  const form = document.getElementById("search");
  if (!form) return;
  const input = form.querySelector("input");
  const choices = form.appendChild(Site.createElement("ul", { className: "search-choices", hidden: true, ariaLabel: "Pages that match" }));
  const pages = [...document.querySelectorAll("#places option")].map(({ textContent: code, value: name, dataset }) => (
    { code, name, url: dataset.path ? Site.getUrl(dataset.path) : Site.getPlaceUrl(code) }
  ));

  function findPages(query) {
    const compact = (text) => Site.normalizeText(text).replaceAll(" ", "");
    if (!compact(query)) return [];
    const exactMatches = pages.filter(({ code, name }) => [code, name].map(compact).includes(compact(query)));
    if (exactMatches.length) return exactMatches;
    const stateMatches = pages.filter(({ code }) => code.startsWith(`${compact(query).toUpperCase()}-`));
    const isMatch = Site.createMatcher(query);
    return stateMatches.length ? stateMatches : pages.filter(({ code, name }) => isMatch(Site.normalizeText(`${name} ${ALIASES[code] ?? ""}`)));
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const matches = findPages(input.value);
    if (matches.length === 1) return location.assign(matches[0].url);
    choices.replaceChildren(...matches.map(({ name, url }) => Site.createElement("li", {}, Site.createElement("a", { href: url }, name))));
    choices.hidden = !matches.length;
    if (matches.length) return choices.querySelector("a").focus();
    input.setCustomValidity("No state has that name or code. Try Ohio, or OH.");
    input.reportValidity();
  });
  input.addEventListener("input", () => (input.setCustomValidity(""), (choices.hidden = true)));
  form.addEventListener("keydown", ({ key }) => key === "Escape" && ((choices.hidden = true), input.focus()));
  document.addEventListener("click", ({ target }) => form.contains(target) || (choices.hidden = true));
  Site.enableRovingFocus(choices, "a");
})();

// The skip link moves the focus without replacing the fragment, which holds the page's state.
document.querySelector("a.skip")?.addEventListener("click", (event) => {
  event.preventDefault();
  Object.assign(document.querySelector(event.currentTarget.hash), { tabIndex: -1 }).focus();
});

for (const element of document.querySelectorAll("[data-address]")) {
  element.textContent = new URL(element.dataset.address, location.href);
}
