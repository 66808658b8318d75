// Painting a grid of how much each cell raises a score, to lie over its photo.

const SIDE = 240;
const [MILD, STRONG] = [[255, 214, 64], [255, 32, 96]];

/** The grid's value at a place given from 0 to 1, between the centres of the nearest cells. */
function valueAt(grid, across, down) {
  const between = (cells, place, read) => {
    const at = Math.min(Math.max(place * cells.length - 0.5, 0), cells.length - 1);
    const [before, after] = [read(cells[Math.floor(at)]), read(cells[Math.ceil(at)])];
    return before + (after - before) * (at % 1);
  };
  return between(grid, down, (row) => between(row, across, Number));
}

/** Colours the cells above the grid's mean. `photo` has loaded, and its natural size is the upright one. */
export function paintRegions(canvas, grid, photo) {
  const cells = grid.flat();
  const mean = cells.reduce((sum, cell) => sum + cell) / cells.length;
  const reach = Math.max(...cells) - mean;
  if (reach < 1e-9) return;
  const shrink = SIDE / Math.max(photo.naturalWidth, photo.naturalHeight);
  const [width, height] = [photo.naturalWidth, photo.naturalHeight].map((side) => Math.ceil(side * shrink));
  const paint = new ImageData(width, height);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at += 4) {
      const heat = Math.max(0, valueAt(grid, (x + 0.5) / width, (y + 0.5) / height) - mean) / reach;
      for (const colour of [0, 1, 2]) paint.data[at + colour] = MILD[colour] + (STRONG[colour] - MILD[colour]) * heat;
      paint.data[at + 3] = 170 * Math.min(1, 1.4 * heat);
    }
  }
  Object.assign(canvas, { width, height, hidden: false }).getContext("2d").putImageData(paint, 0, 0);
}
