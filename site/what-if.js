/**
 * Activates the markup of `components.what_if`. The URL holds the state (#dem=PA,MI&rep=FL&shift=-2), and the draws
 * load on first use, from the script in `data-draws` that sets `Site[drawsName]`.
 *
 * `units` are {code, name, p_dem} with optional `ev`, `label`, `letters` and `who`; `baseline` is {p_dem, p_rep}; `who` names the
 * sides; `getWinner` is that of `computeConditionalOdds`.
 */
Site.mountWhatIf = ({ units, baseline, who, getWinner, drawsName = "draws" }) => {
  const MIN_MATCHES = 100; // With fewer, sampling error alone moves the odds by ten in 100 or more.
  const MIN_PRECISE_MATCHES = 1000;
  const PARTIES = ["dem", "rep"];
  const { formatOdds, formatChance, formatCount, classifyRating, getLeadingParty } = Site.format;
  const { createElement, state } = Site;
  const [tool, picker, slider, sliderText, basis, shareStatus] = ["what-if-tool", "picker", "miss", "miss-text", "what-if-basis", "what-if-shared"]
    .map((id) => document.getElementById(id));
  if (!tool) return;
  const unconditional = { ...baseline, units: Object.fromEntries(units.map((unit) => [unit.code, unit.p_dem])) };
  const pickList = createElement("div", { className: "picks", role: "group", ariaLabel: "Your picks" });
  let picks = {};

  const getShift = () => -slider.valueAsNumber || 0; // The Democrat is on the left.
  const isUnconditional = () => !getShift() && !Object.keys(picks).length;

  function writeState(newPicks, shift = getShift()) {
    const listPicks = (party) => Object.keys(newPicks).filter((code) => newPicks[code] === party).sort().join(",");
    state.update({ dem: listPicks("dem"), rep: listPicks("rep"), shift });
  }

  const cells = Site.layout.assignCells(units.map((unit) => unit.code));
  const buttons = d3.select(picker).selectAll("button")
    .data(d3.sort(units, (unit) => cells[unit.code][1], (unit) => cells[unit.code][0]))
    .join("button")
    .attr("type", "button")
    .attr("value", (unit) => unit.code)
    .style("grid-area", (unit) => cells[unit.code].map((index) => index + 1).reverse().join(" / "))
    .text((unit) => `${unit.label ?? unit.code.replace("-", "")} `)
    .on("click", (_, { code }) => writeState({ ...picks, [code]: picks[code] === "rep" ? null : picks[code] ? "rep" : "dem" }));
  buttons.append("span");
  Site.enableRovingFocus(picker, "button");
  picker.after(pickList);
  const refreshPickFocus = Site.enableRovingFocus(pickList, "button");

  function showPicks() {
    pickList.replaceChildren(...units.filter(({ code }) => picks[code]).map((unit) => {
      const onclick = () => {
        writeState({ ...picks, [unit.code]: null });
        buttons.filter(({ code }) => code === unit.code).node().focus({ preventScroll: true });
      };
      return createElement("button", { type: "button", onclick }, `Clear ${unit.name} (${(unit.who ?? who)[picks[unit.code]].label})`);
    }));
    refreshPickFocus();
  }

  /** `outcome` is null where there are no odds to give. */
  function showOutcome(outcome, message) {
    for (const party of PARTIES) {
      tool.querySelector(`[data-party=${party}]`).textContent = outcome ? formatOdds(outcome[`p_${party}`]) : "?";
      tool.style.setProperty(`--${party}-size`, outcome?.[`p_${party}`] ?? 0);
    }
    basis.textContent = message;
    buttons.each(function ({ code, name, who: names = who, letters = { dem: "D", rep: "R" } }) {
      const pick = picks[code];
      const pDem = pick ? Number(pick === "dem") : outcome?.units[code];
      const isKnown = pDem !== undefined;
      const leaderChance = Math.max(pDem, 1 - pDem);
      const text = isKnown ? `${letters[getLeadingParty(pDem)]}\u200a${pick ? "✓" : formatOdds(leaderChance)}` : "?";
      const meaning = isKnown ? `${pick ? "picked" : formatChance(leaderChance)} for ${names[getLeadingParty(pDem)].short}` : "unknown";
      d3.select(this).attr("class", isKnown ? classifyRating(pDem) : "even").attr("data-pick", pick ?? null)
        .attr("title", `${name}: ${meaning}`).attr("aria-label", `${this.firstChild.data}${text}. ${name}: ${meaning}`)
        .select("span").text(text);
    });
  }

  function showConditionalOutcome() {
    const outcome = Site.computeConditionalOdds(Site[drawsName], units, picks, getShift(), getWinner);
    const { matching, total } = outcome;
    if (matching < MIN_MATCHES) {
      const count = matching ? `Only ${matching}` : "None";
      return showOutcome(null, `${count} of ${formatCount(total)} simulations came out this way: too few to give odds. Clear a pick under the map.`);
    }
    const source = matching < total ? `From the ${formatCount(matching)} of ${formatCount(total)} simulations that agree` : `From all ${formatCount(total)} simulations`;
    const tie = getWinner && !outcome.p_tie ? "" : ` A tie: ${formatChance(outcome.p_tie)}.`;
    showOutcome(outcome, `${source}${matching < MIN_PRECISE_MATCHES ? ", so these odds are rough" : ""}.${tie}`);
  }

  async function render() {
    const shift = getShift();
    sliderText.textContent = slider.ariaValueText = shift ? `${formatCount(Math.abs(shift), "point")} toward ${who[shift > 0 ? "dem" : "rep"].short}` : "no shift";
    shareStatus.textContent = "";
    showPicks();
    if (!isUnconditional() && !Site[drawsName]) {
      showOutcome(null, "Loading the simulations…");
      try {
        await Site.chart.loadScript(tool.dataset.draws);
      } catch {
        resetState();
        return showOutcome(unconditional, "The simulations could not be loaded, so your picks were cleared. Check your connection, and pick again.");
      }
    }
    if (isUnconditional()) showOutcome(unconditional, "Nothing is picked, so this is our forecast.");
    else showConditionalOutcome();
  }

  function resetState() {
    slider.value = 0;
    writeState({}, 0);
  }

  slider.addEventListener("input", render);
  slider.addEventListener("change", () => writeState(picks));
  document.getElementById("what-if-reset").addEventListener("click", resetState);
  Site.enableCopyLink(document.getElementById("what-if-share"), shareStatus);
  state.subscribe([...PARTIES, "shift"], (demCodes, repCodes, shift) => {
    const listPicks = (party, codes) => units.filter(({ code }) => codes.toUpperCase().split(",").includes(code)).map(({ code }) => [code, party]);
    picks = Object.fromEntries([...listPicks("dem", demCodes), ...listPicks("rep", repCodes)]);
    slider.value = -Number(shift) || 0;
    render();
  });

  // A shared link opens on the tool. After Back or a reload, the browser restores the reader's own scroll position.
  const scrollToTool = () => isUnconditional() || tool.closest("section").scrollIntoView();
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") scrollToTool();
  addEventListener("hashchange", scrollToTool);
};

if (Site.data.ev_histogram) Site.mountWhatIf({ units: Site.data.units, baseline: Site.data.national, who: Site.data.who });
