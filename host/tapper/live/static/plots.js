// The waveform, the spectrum and the map, on canvases.

const LEFT = 44, RIGHT = 12, TOP = 8, BOTTOM = 22;

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name);
}

function clear(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return { pen, width: width - LEFT - RIGHT, height: height - TOP - BOTTOM };
}

function ticks(low, high, most) {
  const rough = (high - low) / Math.max(most, 2), decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((multiple) => multiple * decade >= rough);
  const values = [];
  for (let count = Math.ceil(low / step); count * step <= high; count++) values.push(+(count * step).toPrecision(6));
  return values;
}

// Draws the grid, and returns the maps from values to pixels.
function axes({ pen, width, height }, [left, right], [bottom, top]) {
  const toX = (x) => LEFT + ((x - left) / (right - left)) * width;
  const toY = (y) => TOP + ((top - y) / (top - bottom)) * height;
  pen.strokeStyle = colour("--rule");
  pen.fillStyle = colour("--faint");
  pen.beginPath();
  pen.textAlign = "center";
  for (const x of ticks(left, right, width / 50)) {
    pen.moveTo(toX(x), TOP);
    pen.lineTo(toX(x), TOP + height);
    pen.fillText(x, toX(x), TOP + height + 16);
  }
  pen.textAlign = "right";
  for (const y of ticks(bottom, top, height / 28)) {
    pen.moveTo(LEFT, toY(y));
    pen.lineTo(LEFT + width, toY(y));
    pen.fillText(y, LEFT - 6, toY(y) + 4);
  }
  pen.stroke();
  return { toX, toY };
}

export function drawTrace(canvas, trace, range) {
  const area = clear(canvas), { pen } = area;
  if (!trace) return;
  const { toX, toY } = axes(area, [0, trace.end], range);
  pen.strokeStyle = colour("--trace");
  pen.beginPath();
  trace.values.forEach((value, index) => pen.lineTo(toX((index / trace.values.length) * trace.end), toY(value)));
  pen.stroke();
}

// Each cell has x, y, a colour, and whether it is unsure or labelled. Both axes have one scale.
export function drawMap(canvas, cells, [along, across], next) {
  const area = clear(canvas), { pen, width, height } = area;
  let [left, right, top] = [0, 7 * along, 3 * across];
  for (const { x, y } of next ? [...cells, { x: next[0], y: next[1] }] : cells) {
    [left, right, top] = [Math.min(left, x), Math.max(right, x), Math.max(top, y)];
  }
  const scale = Math.min(width / (right - left + along), height / (top + across));
  left -= along / 2;
  const { toX, toY } = axes(area, [left, left + width / scale], [-across / 2, height / scale - across / 2]);
  const gap = Math.min(along, across) * scale > 8 ? 1 : 0;
  const [wide, high] = [along * scale - gap, across * scale - gap];
  const box = (x, y, share) => [toX(x) - (wide * share) / 2, toY(y) - (high * share) / 2, wide * share, high * share];
  let paint; // setting it costs more than filling a cell
  for (const cell of cells) {
    if (paint !== cell.colour) pen.fillStyle = paint = cell.colour;
    pen.fillRect(...box(cell.x, cell.y, cell.unsure ? 0.55 : 1));
    if (cell.labelled) {
      pen.fillStyle = paint = "#000";
      pen.beginPath();
      pen.arc(toX(cell.x), toY(cell.y), Math.min(wide, high) / 7, 0, 2 * Math.PI);
      pen.fill();
    }
  }
  pen.strokeStyle = colour("--ink");
  pen.lineWidth = 2;
  pen.setLineDash([4, 3]);
  if (next) pen.strokeRect(...box(...next, 0.9));
}
