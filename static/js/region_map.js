// Painting a prediction's `heat`, to lie over its photo. predictor/maps.py sets the scale, and draws the same colours.

const SIDE = 240;
const [MILD, STRONG] = [[255, 214, 64], [255, 32, 96]];
const MOST_OPAQUE = 170;

/** The value at a place given from 0 to 1, on a cubic curve through the cells' centres, as Pillow enlarges. */
function valueAt(cells, place) {
  const at = place * cells.length - 0.5;
  let [sum, total] = [0, 0];
  for (let cell = Math.max(0, Math.floor(at) - 1); cell < Math.min(cells.length, Math.floor(at) + 3); cell++) {
    const far = Math.abs(at - cell);
    const share = far < 1 ? (1.5 * far - 2.5) * far * far + 1 : -0.5 * (((far - 5) * far + 8) * far - 4);
    sum += share * cells[cell];
    total += share;
  }
  return sum / total;
}

/** `heat` is a grid of values from 0 to 1. `photo` has loaded, and its natural size is the upright one. */
export function paintRegions(canvas, heat, photo) {
  const shrink = SIDE / Math.max(photo.naturalWidth, photo.naturalHeight);
  const [width, height] = [photo.naturalWidth, photo.naturalHeight].map((side) => Math.ceil(side * shrink));
  const paint = new ImageData(width, height);
  for (let x = 0; x < width; x++) {
    const column = heat.map((row) => valueAt(row, (x + 0.5) / width));
    for (let y = 0, at = 4 * x; y < height; y++, at += 4 * width) {
      const value = Math.min(1, Math.max(0, valueAt(column, (y + 0.5) / height)));
      for (const colour of [0, 1, 2]) paint.data[at + colour] = MILD[colour] + (STRONG[colour] - MILD[colour]) * value;
      paint.data[at + 3] = MOST_OPAQUE * Math.min(1, 1.4 * value);
    }
  }
  Object.assign(canvas, { width, height, hidden: false }).getContext("2d").putImageData(paint, 0, 0);
}
