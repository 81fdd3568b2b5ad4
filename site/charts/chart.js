// The frame that every chart shares: resizing, tooltips, axes, downloads and the embedded view.
// It depends only on D3, except for the functions that format figures.
Site.chart = (() => {
  const NARROW_WIDTH = 560;
  const [CONTROL_SELECTOR, LEGEND_SELECTOR] = [".switch, .choices, .controls, .key", ".map-key, .marks, .key, noscript"];
  const scriptUrl = document.currentScript.src;
  const embeddedId = document.documentElement.dataset.embed ?? new URLSearchParams(location.search).get("embed");
  const scriptPromises = new Map();

  /** Loads a classic script once. A failed load is retried on the next call. */
  function loadScript(src) {
    if (!scriptPromises.has(src)) {
      const promise = new Promise((onload, onerror) => document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })));
      scriptPromises.set(src, promise);
      promise.catch(() => scriptPromises.delete(src));
    }
    return scriptPromises.get(src);
  }

  /**
   * Calls `draw({box, svg, tip, width, narrow})` now and whenever the width of the element `id` changes, and returns a
   * function that redraws. The chart gains SVG, PNG and embed buttons. Its title in those is the element's `data-title`,
   * else its section's heading. With `?embed=ID` in the URL, the page shows that chart alone.
   */
  function mountChart(id, draw) {
    const box = document.getElementById(id);
    if (!box || (embeddedId && embeddedId !== id)) return () => {};
    box.dataset.title ??= box.closest("section")?.querySelector("h2, h3")?.textContent ?? document.title;
    if (embeddedId) showEmbedded(box);
    else addToolbar(box);
    let width;
    const redraw = () => {
      width = box.clientWidth;
      box.replaceChildren();
      const svg = d3.select(box).append("svg").attr("width", "100%");
      const tip = createTooltip(d3.select(box).append("div").attr("class", "tip").attr("role", "status"), width);
      draw({ box: d3.select(box), svg, tip, width, narrow: width < NARROW_WIDTH });
      if (!svg.attr("viewBox") && svg.attr("height")) svg.attr("viewBox", [0, 0, width, svg.attr("height")]); // Scales it in print.
    };
    new ResizeObserver(() => box.clientWidth !== width && requestAnimationFrame(redraw)).observe(box);
    redraw();
    return redraw;
  }

  /** Returns the chart's element between the controls and legends that adjoin it, in document order. */
  function listFigureParts(box) {
    const parts = [box];
    while (parts[0].previousElementSibling?.matches(CONTROL_SELECTOR)) parts.unshift(parts[0].previousElementSibling);
    while (parts.at(-1).nextElementSibling?.matches(LEGEND_SELECTOR)) parts.push(parts.at(-1).nextElementSibling);
    return parts;
  }

  /** Returns the text that accompanies a chart outside its page: {title, dateline, labels, credit}. */
  function buildCaption(box) {
    const readTexts = (selector) => [...document.querySelectorAll(selector)].map((element) => (element.content ?? element.textContent).trim());
    return {
      title: box.dataset.title,
      dateline: readTexts(".dateline > :not(.tag)").join(" · "),
      labels: readTexts(".dateline .tag"),
      credit: readTexts("meta[property='og:site_name'], meta[name=author]").join(" · "),
    };
  }

  function showEmbedded(box) {
    const { title, credit } = buildCaption(box);
    const parts = listFigureParts(box);
    const container = d3.select(document.body).classed("embedded", true).append("main").attr("class", "embed");
    container.node().append(...document.querySelectorAll("#stale, .dateline"));
    container.append("h1").text(title);
    container.node().append(...parts);
    const note = container.append("p").attr("class", "note");
    if (document.documentElement.dataset.embed) note.text(credit);
    else note.append("a").attr("href", location.pathname + location.hash).attr("target", "_blank").text(`See more at ${credit || "the full page"}`);
  }

  function addToolbar(box) {
    const toolbar = d3.create("div").attr("class", "chart-tools").attr("role", "toolbar").attr("aria-label", `Take away: ${box.dataset.title}`);
    const output = d3.create("div").attr("class", "chart-output").attr("role", "status");
    toolbar.selectAll("button").data(["SVG", "PNG", "Embed"]).join("button").attr("type", "button").attr("value", (name) => name.toLowerCase())
      .text((name) => name)
      .on("click", async ({ currentTarget }) => {
        try {
          await loadScript(scriptUrl.replace("chart.js?", "export.js?").replace(/chart\.js$/, "export.js"));
          await Site.exportChart(currentTarget.value, box, output.node());
        } catch {
          output.text("That did not work. Check your connection, and try again.");
        }
      });
    listFigureParts(box).at(-1).after(toolbar.node(), output.node());
    Site.enableRovingFocus?.(toolbar.node(), "button");
  }

  function createTooltip(element, chartWidth) {
    return {
      show([x, y], lines) {
        element.selectAll("div").data(lines.filter(Boolean)).join("div").text((line) => line);
        const { offsetWidth, offsetHeight } = element.node();
        element.style("left", `${Math.max(0, Math.min(x - offsetWidth / 2, chartWidth - offsetWidth))}px`);
        const isClipped = embeddedId && y - offsetHeight - 14 < -element.node().parentNode.offsetTop;
        element.style("top", `${isClipped ? y + 14 : y - offsetHeight - 14}px`);
      },
      hide: () => element.text(""),
    };
  }

  /**
   * Shows the tooltip of the nearest of `items` under the pointer, or of the one chosen by arrow keys.
   * `getPosition(item)` returns [x, y], and `getLines(item)` the tooltip's lines. With `ignoreY`, only x is compared.
   */
  function enableTooltips({ svg, tip }, { label, items, getPosition, getLines, ignoreY = false, startIndex = items.length - 1 }) {
    svg.attr("role", "img").attr("aria-label", label);
    if (!items.length) return;
    const cursor = svg.append("circle").attr("class", "cursor").attr("r", 6).attr("display", "none");
    let [currentIndex, positions] = [startIndex];
    const hideTooltip = () => (tip.hide(), cursor.attr("display", "none"));
    const selectItem = (index) => {
      currentIndex = Math.max(0, Math.min(index, items.length - 1));
      const [x, y] = getPosition(items[currentIndex]);
      cursor.attr("display", null).attr("cx", x).attr("cy", y);
      tip.show([x, y], getLines(items[currentIndex]));
    };
    svg.attr("tabindex", 0).attr("aria-label", `${label} Use the arrow keys for details.`)
      .on("pointermove pointerdown", (event) => {
        const [x, y] = d3.pointer(event);
        selectItem(d3.minIndex((positions ??= items.map(getPosition)), (point) => Math.hypot(point[0] - x, ignoreY ? 0 : point[1] - y)));
      })
      .on("pointerleave", (event) => event.pointerType === "mouse" && hideTooltip())
      .on("focus", () => selectItem(currentIndex))
      .on("blur", hideTooltip)
      .on("keydown", (event) => {
        const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity }[event.key];
        if (event.key === "Escape") hideTooltip();
        if (!step || event.altKey || event.metaKey) return;
        event.preventDefault();
        selectItem(currentIndex + step);
      });
  }

  function drawText(parent, content, x, y, { anchor = "start", classes = null } = {}) {
    return parent.append("text").attr("x", x).attr("y", y).attr("text-anchor", anchor).attr("class", classes).text(content);
  }

  function drawLine(parent, x1, y1, x2, y2, classes = null) {
    return parent.append("line").attr("x1", x1).attr("y1", y1).attr("x2", x2).attr("y2", y2).attr("class", classes);
  }

  /** Draws a horizontal grid line across the range of `x` at each of `ticks`. The one at `baseline` is darker. */
  function drawGridLines(svg, x, y, ticks, formatTick, baseline) {
    const axis = svg.append("g").attr("class", "axis");
    const [left, right] = x.range();
    for (const tick of ticks) {
      drawLine(axis, left, y(tick), right, y(tick), tick === baseline ? "base" : null);
      drawText(axis, formatTick(tick), left - 6, y(tick) + 4, { anchor: "end" });
    }
  }

  /** Draws grid lines for a scale `y` of Democratic shares, labelled as margins. */
  function drawMarginAxis(svg, x, y) {
    const { convertToMargin, formatMargin } = Site.format;
    const margins = d3.ticks(...y.domain().map(convertToMargin), 6).filter(Number.isInteger);
    drawGridLines(svg, x, y, margins.map((margin) => 0.5 + margin / 200), (share) => formatMargin(share, 0), 0.5);
  }

  function drawDateAxis(svg, x, bottom) {
    const axis = svg.append("g").attr("class", "axis");
    const ticks = x.ticks(Math.max(3, (x.range()[1] - x.range()[0]) / 85)).filter((tick) => +d3.utcDay(tick) === +tick);
    const isMonthly = ticks.every((tick) => tick.getUTCDate() === 1);
    for (const tick of ticks) {
      const pattern = !isMonthly ? "%b %-d" : tick.getUTCMonth() ? "%b" : "%Y";
      drawLine(axis, x(tick), bottom, x(tick), bottom + 5, "base");
      drawText(axis, d3.utcFormat(pattern)(tick), x(tick), bottom + 19, { anchor: "middle" });
    }
  }

  /** Draws two-line `labels` ({y, lines, classes}) from `x` rightward, moved apart where they would overlap. */
  function drawEndLabels(svg, x, bottom, labels) {
    const SPACING = 34;
    const sorted = d3.sort(labels, (label) => label.y);
    sorted.forEach((label, index) => (label.y = Math.max(label.y, index ? sorted[index - 1].y + SPACING : 0)));
    sorted.forEach((label, index) => {
      const y = Math.min(label.y, bottom - 8 - SPACING * (sorted.length - 1 - index));
      drawText(svg, label.lines[0], x, y - 3, { classes: label.classes });
      drawText(svg, label.lines[1], x, y + 12, { classes: `direct ${label.classes ?? ""}` });
    });
  }

  /** Draws the hollow diamond that marks an actual result. */
  function drawResultMarker(svg, x, y) {
    svg.append("path").attr("class", "result").attr("d", `M${x},${y - 6}l6,6l-6,6l-6,-6z`);
  }

  /** Returns the candidate's label if it fits in a chart's margin, else the party's name. */
  function getShortLabel(party, who = Site.data.who) {
    const { label } = who[party];
    return label.length <= 11 ? label : { dem: "Democrat", rep: "Republican" }[party];
  }

  /** Returns the tooltip lines of a race. The unit's own `who` and `details` take precedence. */
  function describeUnit({ name, ev, p_dem, dem_share, details, who = Site.data.who }) {
    const { formatChance, formatCount, formatMargin, getLeadingParty } = Site.format;
    if (details) return [name, ...details];
    const figures = [dem_share != null && formatMargin(dem_share), ev != null && formatCount(ev, "electoral vote")];
    return [name, `${who[getLeadingParty(p_dem)].label} wins ${formatChance(Math.max(p_dem, 1 - p_dem))}`, figures.filter(Boolean).join(" · ")];
  }

  return {
    mountChart, enableTooltips, loadScript, listFigureParts, buildCaption, getShortLabel, describeUnit,
    drawText, drawLine, drawGridLines, drawMarginAxis, drawDateAxis, drawEndLabels, drawResultMarker,
  };
})();
