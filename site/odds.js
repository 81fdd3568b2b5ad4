/**
 * Returns the odds among the simulations that agree with `picks` ({PA: "dem"}), after adding `shift` whole points to
 * the Democratic margin everywhere. `draws` is the output of `pack_draws` in forecast/website/charts.py.
 *
 * A simulation's total is the sum of `ev` over the `units` that the Democrat wins. `getWinner(total, isDemWin)` maps it
 * to "dem", "rep" or "tie"; `isDemWin(code)` reads any column of the same simulation. With no match, chances are NaN.
 */
Site.computeConditionalOdds = (draws, units, picks, shift, getWinner = (total) => (total > 269 ? "dem" : total < 269 ? "rep" : "tie")) => {
  const total = draws.units[units[0].code].length;
  const tiedLevel = draws.zero - shift;
  const isDemWin = (code, row) => draws.units[code].charCodeAt(row) > tiedLevel;
  let rows = Uint32Array.from({ length: total }, (_, row) => row);
  for (const [code, party] of Object.entries(picks)) rows = rows.filter((row) => isDemWin(code, row) === (party === "dem"));

  const totals = new Int16Array(rows.length);
  const unitChances = {};
  for (const { code, ev = 1 } of units) {
    const levels = draws.units[code];
    let winCount = 0;
    for (let index = 0; index < rows.length; index++) {
      if (levels.charCodeAt(rows[index]) > tiedLevel) {
        totals[index] += ev;
        winCount++;
      }
    }
    unitChances[code] = winCount / rows.length;
  }

  const counts = { dem: 0, rep: 0, tie: 0 };
  rows.forEach((row, index) => counts[getWinner(totals[index], (code) => isDemWin(code, row))]++);
  return {
    total,
    matching: rows.length,
    p_dem: counts.dem / rows.length,
    p_rep: counts.rep / rows.length,
    p_tie: counts.tie / rows.length,
    units: unitChances,
  };
};
