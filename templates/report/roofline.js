// Each winner's rate of arithmetic against its intensity, under the machine's measured ceilings.

// Room for the roofs' names: a factor along one axis, and a share of the other's length.
const PAST_THE_RIDGE = 8, ABOVE_THE_PEAK = 0.25;
// The columns of the kernels that do no arithmetic span at most this factor.
const IDLE_SPAN = 4, IDLE_STEP = 1.3;

const isProbe = result => result.kernel === "roofline";
const intensityOf = result => result.flops / result.bytes;

// A sloped roof for each bandwidth, up to the highest flat one, and a flat roof for each peak rate.
function drawRoofs({ bandwidths, peaks }, { x, y }, highest, frame) {
  const widest = Math.max(...bandwidths.map(roof => roof.per_s / 1e9));
  const line = (from, to) => svg("path", { class: "roof", d: `M${from}L${to}` });
  let lastLabelX = -Infinity, lastLabelY = -Infinity;
  return [
    [...bandwidths].sort((a, b) => b.per_s - a.per_s).map(roof => {
      const slope = roof.per_s / 1e9;
      const [from, to] = [Math.max(x.low, y.low / slope), highest / slope]
        .map(intensity => [frame.x(intensity), frame.y(intensity * slope)]);
      lastLabelX = Math.max(to[0], lastLabelX + 17);
      return [line(from, to), svg("text",
        { class: "label", x: 8, y: 3, transform: `translate(${lastLabelX} ${to[1]}) rotate(-50)` },
        `${roof.name} ${asBandwidth(roof.per_s)}`)];
    }),
    [...peaks].sort((a, b) => b.per_s - a.per_s).map(roof => {
      const rate = roof.per_s / 1e9, top = frame.y(rate);
      lastLabelY = top - 5 > lastLabelY + 18 ? top - 5 : Math.max(top, lastLabelY) + 14;
      return [line([frame.x(Math.max(x.low, rate / widest)), top], [frame.right, top]),
        svg("text", { class: "label", x: frame.right, y: lastLabelY, "text-anchor": "end" },
          `${roof.name} ${asOperations(roof.per_s, "op")}`)];
    }),
  ];
}

// A kernel with no arithmetic has no place on a log axis. It gets a column left of `edge`, where
// its height against the sloped roofs is still that of its bandwidth.
function kernelSeries(results, edge) {
  const kernels = groupsOf(results, result => result.kernel);
  const idle = kernels.filter(own => own.some(result => result.flops <= 0));
  const step = Math.min(IDLE_STEP, IDLE_SPAN ** (1 / idle.length));
  return kernels.map((own, index) => ({
    ...lookOf(index), name: own[0].kernel, size: 1.15,
    points: own.map(result => {
      const x = result.flops > 0 ? intensityOf(result)
        : edge / step ** (idle.length - idle.indexOf(own));
      return pointOf(result, x, x * result.bytes / result.best.time_s / 1e9);
    }),
  }));
}

// The results have one setting, and so one set of ceilings.
function rooflineFigure(results) {
  const ceilings = results[0].machine.ceilings[results[0].threads];
  const tuned = results.filter(result => !isProbe(result));
  const probes = results.filter(result => isProbe(result) && result.flops > 0);
  const edge = Math.min(1 / 8, ...results.map(intensityOf).filter(Boolean)) / 1.4;
  const series = kernelSeries(tuned, edge);
  const points = series.flatMap(one => one.points);
  const highest = Math.max(...ceilings.peaks.map(peak => peak.per_s / 1e9),
    ...ceilings.peaks.length > 0 ? [] : points.map(point => point.y), 0) || 1;
  const ridges = ceilings.bandwidths.map(roof => highest * 1e9 / roof.per_s);
  const reach = PAST_THE_RIDGE * Math.max(edge, ...ridges);
  const x = logAxis([edge, reach, ...points.map(point => point.x)], 2,
    "operations for each byte moved",
    value => value < edge ? "" : value < 1 ? `1/${Math.round(1 / value)}` : rounded(value));

  // The points that measured the ceilings lie under the others, and do not widen the plot.
  const sweep = probes.map(result =>
    pointOf(result, intensityOf(result), result.flops / result.best.time_s / 1e9))
    .filter(point => point.x < x.high);
  if (sweep.length > 0) {
    series.unshift({ ...BASELINE_LOOK, line: "", name: "roofline sweep", points: sweep });
  }
  const rates = [...points, ...sweep].map(point => point.y).concat(highest);
  const headroom = Math.max(3, (highest / Math.min(...rates)) ** ABOVE_THE_PEAK);
  const y = logAxis(rates.concat(ridges.length > 0 ? headroom * highest : []), 10, "Gop/s");
  const drawIdle = frame => points.some(point => point.x < edge) && [
    svg("rect", {
      class: "band", x: frame.left, y: frame.top,
      width: frame.x(edge) - frame.left, height: frame.bottom - frame.top,
    }),
    svg("text", {
      x: (frame.left + frame.x(edge)) / 2, y: frame.bottom + 17, "text-anchor": "middle",
    }, "none"),
  ];
  return html("figure", {},
    html("figcaption", {}, distinctSetting(results[0])),
    ridges.length === 0 && note("There are no roofs until ", code("hone roofline"), " or ",
      code("hone survey"), " has measured them."),
    legend([...series, ...doubtLegend(results)]),
    plot({
      name: "Roofline", height: 500, x, y, series,
      backdrop: frame => [drawIdle(frame), drawRoofs(ceilings, { x, y }, highest, frame)],
    }));
}

function rooflineSection({ machine }) {
  const placed = machine.results.filter(result => result.best && result.bytes > 0);
  if (placed.length === 0) return note("No result here counts the bytes that it moves.");
  return [
    note("A point for each tuned problem. One near a sloped roof is held back by that level of " +
      "memory, and one near a flat roof by arithmetic. ",
      placed.some(result => result.flops <= 0 && !isProbe(result)) &&
        "Kernels that count no arithmetic stand in the shaded strip: read them against the " +
        "sloped roofs, not the axis."),
    groupsOf(placed, settingOf).map(rooflineFigure),
  ];
}
