/**
 * Draws a map of `units` in the element `id`, and returns a function that redraws it with other units.
 *
 * A unit is {code, name, p_dem}, with optional `dem_share`, `ev`, `url` (from the site's root; default: its state page; null: no link),
 * `rating` (a CSS class), `label` (its chip's text), and `who` or `details` for `describeUnit`. The first two letters of
 * `code` are its state. A state's first unit fills the state, and any other becomes a chip; a state with none is blank.
 * The switch `switchId` chooses `geography` or `tiles`, whose areas are electoral votes or, without `ev`, equal.
 */
Site.mountMap = (id, { units, switchId }) => {
  const { describeUnit, drawLine, mountChart } = Site.chart;
  const [ATLAS_WIDTH, ATLAS_HEIGHT] = [975, 610];
  const STATES_IN_FIPS_ORDER = ("AL AK AZ AR CA CO CT DE DC FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ NM NY NC ND OH OK OR PA "
    + "RI SC SD TN TX UT VT VA WA WV WI WY").split(" ");
  const SMALL_STATES = ["VT", "NH", "MA", "RI", "CT", "NJ", "DE", "MD", "DC", "HI"];
  const LABEL_OFFSETS = { FL: [14, 0], MI: [12, 22], LA: [-10, -6], CA: [-8, 4], ID: [0, 14], KY: [6, 0], WV: [-4, 5], VA: [6, 0], AK: [4, -6] };
  const path = d3.geoPath().digits(1);
  const features = d3.sort(topojson.feature(usAtlas, usAtlas.objects.states).features, (feature) => feature.id);
  const getRating = (unit) => unit.rating ?? Site.format.classifyRating(unit.p_dem);
  const isDistrict = ({ code }) => /-\d/.test(code);
  const listStates = () => STATES_IN_FIPS_ORDER.map((state, index) => (
    { state, feature: features[index], unit: units.find((unit) => unit.code.startsWith(state) && !isDistrict(unit)) }
  ));
  const listOtherUnits = (shapes) => units.filter((unit) => !shapes.some((shape) => shape.unit === unit));

  function layOutGeography(narrow) {
    const shapes = listStates().map(({ state, feature, unit }) => {
      const [[x, y], [dx, dy]] = [path.centroid(feature), LABEL_OFFSETS[state] ?? [0, 0]];
      return { unit, outline: path(feature), x: x + dx, y: y + dy, lines: SMALL_STATES.includes(state) ? [] : [state], fontSize: narrow ? 25 : 16 };
    });
    const smallUnits = SMALL_STATES.map((state) => shapes[STATES_IN_FIPS_ORDER.indexOf(state)].unit).filter(Boolean);
    return { shapes, chipUnits: [...smallUnits, ...listOtherUnits(shapes)], viewBox: [10, 5, ATLAS_WIDTH - 20, ATLAS_HEIGHT - 5] };
  }

  function layOutTiles(narrow) {
    const isWeighted = units.some((unit) => unit.ev);
    const squares = listStates().filter(({ unit }) => !isWeighted || unit?.ev).map(({ state, unit }) => {
      const [column, row] = Site.layout.grid[state];
      const anchor = isWeighted ? [column * 70, row * 56] : [column * 70, row * 70];
      return { state, unit, x: anchor[0], y: anchor[1], anchor, side: isWeighted ? 23 * Math.sqrt(unit.ev) : 66 };
    });
    const shapes = Site.layout.separateSquares(squares, 3).map(({ state, unit, x, y, side }) => ({
      unit, x, y, side,
      outline: `M${x - side / 2},${y - side / 2}h${side}v${side}h${-side}z`,
      lines: isWeighted && side > (narrow ? 64 : 45) ? [state, unit.ev] : [state],
      fontSize: Math.min(narrow ? 24 : 16, 0.58 * side),
    }));
    const getExtent = (axis) => d3.extent(shapes.flatMap((shape) => [shape[axis] - shape.side / 2, shape[axis] + shape.side / 2]));
    const [[left, right], [top, bottom]] = [getExtent("x"), getExtent("y")];
    return { shapes, chipUnits: listOtherUnits(shapes), viewBox: [left - 3, top - 3, right - left + 6, bottom - top + 6] };
  }

  /** Links each element to its unit's page, with a tooltip and an outline on hover and focus. */
  function enableLinks(links, { box, tip }, highlight) {
    const isStandalone = "embed" in document.documentElement.dataset;
    const getHref = ({ unit }) => (isStandalone || unit.url === null ? null : unit.url ? Site.getUrl(unit.url) : Site.getPlaceUrl(unit.code));
    links.attr("href", getHref).attr("role", (datum) => (getHref(datum) ? null : "img"))
      .attr("target", document.body.matches(".embedded") ? "_blank" : null)
      .attr("aria-label", function ({ unit }) {
        const label = unit.ev == null ? this.textContent.trim() || unit.code : `${unit.code} ${Site.format.formatCount(unit.ev, "vote")}`;
        return `${label}. ${describeUnit(unit).slice(0, 2).join(". ")}.`;
      })
      .on("pointerenter focusin", function (_, { unit, outline }) {
        const [chartBounds, bounds] = [box.node(), this].map((element) => element.getBoundingClientRect());
        tip.show([bounds.x + bounds.width / 2 - chartBounds.x, bounds.y - chartBounds.y + 8], describeUnit(unit));
        highlight.attr("d", outline);
      })
      .on("pointerleave focusout", () => (tip.hide(), highlight.attr("d", null)))
      .on("keydown", (event) => event.key === "Escape" && tip.hide());
  }

  function drawMap(frame) {
    const { shapes, chipUnits, viewBox } = layOut(frame.narrow);
    const height = Math.min((frame.width * viewBox[3]) / viewBox[2], 500);
    const svg = frame.svg.style("overflow", "hidden").attr("height", height).attr("viewBox", viewBox)
      .attr("role", "group").attr("aria-label", "Map of the forecast. Use the arrow keys to move between states.");
    svg.append("pattern").attr("id", `${id}-stripes`).attr("width", 5).attr("height", 5).attr("patternUnits", "userSpaceOnUse")
      .attr("patternTransform", `rotate(45) scale(${viewBox[3] / height})`).call(drawLine, 2, 0, 2, 5, "stripe");

    svg.append("g").attr("class", "unit blank").selectAll("path").data(shapes.filter(({ unit }) => !unit)).join("path")
      .attr("class", "shape").attr("d", (shape) => shape.outline);
    const links = svg.selectAll("a").data(d3.sort(shapes.filter(({ unit }) => unit), ({ unit }) => unit.name)).join("a")
      .attr("class", ({ unit }) => `unit ${getRating(unit)}`);
    links.append("path").attr("class", "shape").attr("vector-effect", "non-scaling-stroke").attr("d", (shape) => shape.outline);
    links.filter(({ unit }) => getRating(unit).startsWith("rep")).append("path").attr("class", "stripes")
      .attr("fill", `url(#${id}-stripes)`).attr("d", (shape) => shape.outline);
    links.each(function ({ x, y, lines, fontSize }) {
      d3.select(this).selectAll("text").data(lines).join("text").attr("aria-hidden", true).attr("font-size", fontSize)
        .attr("x", x).attr("y", (_, index) => y + fontSize * 1.05 * (index - (lines.length - 1) / 2)).text((line) => `${line} `);
    });
    const highlight = svg.append("path").attr("class", "cursor").attr("vector-effect", "non-scaling-stroke").style("stroke-width", 2.5);
    const chips = frame.box.append("div").attr("class", "chips").selectAll("a").data(chipUnits.map((unit) => ({ unit }))).join("a")
      .attr("class", ({ unit }) => getRating(unit)).text(({ unit }) => unit.label ?? unit.code);
    enableLinks(links, frame, highlight);
    enableLinks(chips, frame, highlight);
    refreshFocus();
  }

  const container = document.getElementById(id);
  const refreshFocus = container && Site.enableRovingFocus(container, "a");
  let [layOut, redraw] = [layOutGeography];
  Site.bindSwitch(switchId, (name) => ((layOut = name === "tiles" ? layOutTiles : layOutGeography), redraw?.()));
  redraw = mountChart(id, drawMap);
  return (newUnits) => ((units = newUnits), redraw());
};

if (Site.data.ev_histogram) Site.mountMap("map-chart", { units: Site.data.units, switchId: "map-view" });
