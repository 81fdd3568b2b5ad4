// Formats figures for readers, exactly as forecast/reports/formatting.py does.
window.Site = {};

Site.format = (() => {
  const RATING_THRESHOLDS = [60, 75, 95];
  const dateFormat = new Intl.DateTimeFormat("en-US", { dateStyle: "medium", timeZone: "UTC" });

  const roundToPercent = (probability) => Math.floor(probability * 100 + 0.5);
  const convertToMargin = (demShare) => (demShare - 0.5) * 200;
  const getLeadingParty = (demFraction) => (demFraction >= 0.5 ? "dem" : "rep");
  const formatDate = (date) => dateFormat.format(new Date(date));
  const formatCount = (count, noun) => count.toLocaleString("en-US") + (noun ? ` ${noun}${count === 1 ? "" : "s"}` : "");
  const formatChance = (probability) => `${formatOdds(probability).replace("<", "less than ").replace(">", "more than ")} in 100`;

  function formatOdds(probability) {
    const percent = roundToPercent(probability);
    return percent < 1 ? "<1" : percent > 99 ? ">99" : String(percent);
  }

  function formatMargin(demShare, digits = 1) {
    const margin = convertToMargin(demShare);
    const magnitude = Math.abs(margin).toFixed(digits);
    return Number(magnitude) ? `${margin > 0 ? "D" : "R"}\u00a0+${magnitude}` : "Even";
  }

  /** Returns the CSS class of a race's shade: `even`, `dem1` to `dem3`, or `rep1` to `rep3`. */
  function classifyRating(pDem) {
    const percent = roundToPercent(Math.max(pDem, 1 - pDem));
    const strength = RATING_THRESHOLDS.filter((threshold) => percent >= threshold).length;
    return strength ? getLeadingParty(pDem) + strength : "even";
  }

  return { formatOdds, formatChance, formatMargin, formatDate, formatCount, convertToMargin, getLeadingParty, classifyRating };
})();
