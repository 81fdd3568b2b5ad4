// Positions for the maps that are not drawn to scale.
Site.layout = (() => {
  const GRID_ROWS = `
    .  .  .  .  .  .  .  .  ME-1 ME-2 ME
    .  .  .  .  .  WI .  .  .  VT NH
    WA ID MT ND MN IL MI .  NY MA RI
    OR NV WY SD IA IN OH PA NJ CT .
    CA UT CO NE MO KY WV VA MD DE .
    .  AZ NM KS AR TN NC SC DC .  .
    .  .  .  OK LA MS AL GA .  .  .
    AK HI .  TX .  .  .  FL NE-1 NE-2 NE-3`.trim().split("\n").map((row) => row.trim().split(/\s+/));

  /** [column, row] by unit code. */
  const grid = Object.fromEntries(GRID_ROWS.flatMap((row, y) => row.map((code, x) => [code, [x, y]])));

  /** Returns [column, row] by code. A race such as GA-S3 takes its state's cell or, if that is taken, one in an extra row. */
  function assignCells(codes) {
    const occupied = new Set();
    let overflowCount = 0;
    return Object.fromEntries(codes.map((code) => {
      let cell = grid[code] ?? grid[code.slice(0, 2)];
      if (occupied.has(cell)) cell = [overflowCount % GRID_ROWS[0].length, GRID_ROWS.length + Math.floor(overflowCount++ / GRID_ROWS[0].length)];
      occupied.add(cell);
      return [code, cell];
    }));
  }

  /** Moves `squares` ({x, y, side, anchor}) until they are `gap` apart, while pulling each toward its `anchor`. */
  function separateSquares(squares, gap) {
    const ITERATION_COUNT = 400;
    for (let iteration = 0; iteration < ITERATION_COUNT; iteration++) {
      const attraction = Math.max(0, 0.04 * (1 - (1.5 * iteration) / ITERATION_COUNT));
      for (const square of squares) {
        square.x += attraction * (square.anchor[0] - square.x);
        square.y += attraction * (square.anchor[1] - square.y);
      }
      squares.forEach((square, index) => {
        for (let otherIndex = 0; otherIndex < index; otherIndex++) resolveOverlap(square, squares[otherIndex], gap);
      });
    }
    return squares;
  }

  function resolveOverlap(a, b, gap) {
    const [dx, dy] = [a.x - b.x, a.y - b.y];
    const overlap = (a.side + b.side) / 2 + gap - Math.max(Math.abs(dx), Math.abs(dy));
    if (overlap <= 0) return;
    const [axis, distance] = Math.abs(dx) > Math.abs(dy) ? ["x", dx] : ["y", dy];
    const displacement = (overlap / 2) * (Math.sign(distance) || 1);
    a[axis] += displacement;
    b[axis] -= displacement;
  }

  return { grid, assignCells, separateSquares };
})();
