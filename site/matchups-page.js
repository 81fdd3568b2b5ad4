// Shows the odds and the map of the pair in the URL (#dem=NAME&rep=NAME), or else of the most polled pair.
(() => {
  const PARTIES = ["dem", "rep"];
  const { matchups, places } = Site.data;
  const { formatCount, formatMargin, formatOdds } = Site.format;
  const getElement = (name) => document.getElementById(`matchup-${name}`);
  const [section, odds, map] = [document.getElementById("pair"), getElement("odds"), getElement("map")];

  /** Returns the pair itself if it was polled, else the most polled pair with the Democrat, or with the Republican. */
  const findMatchup = (dem, rep) => matchups.find((matchup) => matchup.dem === dem && matchup.rep === rep)
    ?? matchups.find((matchup) => matchup.dem === dem) ?? matchups.find((matchup) => matchup.rep === rep) ?? matchups[0];
  const buildUnits = ({ who, unit_p_dem, unit_dem_share }) => places.map((place, index) => (
    { ...place, who, url: null, p_dem: unit_p_dem[index], dem_share: unit_dem_share[index] }
  ));

  function showMatchup(dem, rep) {
    const matchup = findMatchup(dem, rep);
    const [low, mean, high] = matchup.dem_share.map((share) => formatMargin(share));
    for (const party of PARTIES) {
      getElement(party).value = matchup[party];
      odds.querySelector(`[data-party=${party}]`).textContent = formatOdds(matchup[`p_${party}`]);
      odds.querySelector(".split").style.setProperty(`--${party}-size`, matchup[`p_${party}`]);
      for (const label of document.querySelectorAll(`[data-name=${party}]`)) label.textContent = matchup.who[party].label;
    }
    for (const option of getElement("rep").options) option.disabled = findMatchup(matchup.dem, option.value).rep !== option.value;
    const isSubstitute = dem && rep && (matchup.dem !== dem || matchup.rep !== rep);
    getElement("summary").textContent = `${isSubstitute ? `No poll counts for the pair in this link, so this is ${matchup.dem} against ${matchup.rep}. ` : ""}`
      + `From ${formatCount(matchup.polls_used, "poll")} of this pair. The popular vote would be about ${mean}, with a likely range of ${high} to ${low}.`;
    getElement("polls").hash = new URLSearchParams({ q: `${matchup.who.dem.label} ${matchup.who.rep.label}` });
    getElement("shared").textContent = "";
    const fragment = `#${new URLSearchParams({ dem: matchup.dem, rep: matchup.rep })}`;
    for (const link of getElement("table").querySelectorAll("a")) link.ariaCurrent = `#${new URLSearchParams(link.hash.slice(1))}` === fragment || null;
    map.dataset.title = `If it is ${matchup.dem} against ${matchup.rep}`;
    if (redrawMap) redrawMap(buildUnits(matchup));
    else redrawMap = Site.mountMap(map.id, { units: buildUnits(matchup), switchId: "map-view" });
  }

  function selectMatchup(demName, repName) {
    const { dem, rep } = findMatchup(demName, repName);
    Site.state.update({ dem, rep });
  }

  let redrawMap;
  for (const party of PARTIES) {
    getElement(party).autocomplete = "off";
    getElement(party).addEventListener("change", () => selectMatchup(...PARTIES.map((name) => getElement(name).value)));
  }
  getElement("table").addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    selectMatchup(...new URLSearchParams(link.hash.slice(1)).values());
    section.scrollIntoView();
    getElement("dem").focus({ preventScroll: true });
  });
  getElement("share").addEventListener("click", () => selectMatchup(...PARTIES.map((name) => getElement(name).value)));
  Site.enableCopyLink(getElement("share"), getElement("shared"));
  Site.state.subscribe(PARTIES, showMatchup);
  if (Site.state.get("dem") && performance.getEntriesByType("navigation")[0]?.type === "navigate") section.scrollIntoView();
})();
