// Loops, and how the time of an iteration changes as each goes on.

function iterationChart(points) {
  const [width, height, left, right, top, bottom] = [420, 190, 64, 14, 10, 38];
  const last = points.at(-1).last;
  const highest = 1.05 * largest(points, point => point.longest) || 1;
  const x = iteration => left + (width - left - right) * (iteration + 0.5) / (last + 1);
  const y = cycles => top + (height - top - bottom) * (1 - cycles / highest);
  const steps = value => points.flatMap(it => [it.first - 0.5, it.last + 0.5].map(at => `${x(at)},${y(value(it))}`));
  const chart = svg('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': 'Cycles per iteration'},
    ticks(0, highest, 5, 1).flatMap(cycles => [
      svg('line', {x1: left, x2: width - right, y1: y(cycles), y2: y(cycles)}),
      svg('text', {x: left - 6, y: y(cycles) + 4, 'text-anchor': 'end'}, count(cycles)),
    ]),
    ticks(0, last, 6, 1).map(at => svg('text', {x: x(at), y: height - 22, 'text-anchor': 'middle'}, count(at))),
    svg('text', {x: x(last / 2), y: height - 4, 'text-anchor': 'middle'}, 'iteration'),
    svg('text', {transform: `translate(10 ${y(highest / 2)}) rotate(-90)`, 'text-anchor': 'middle'}, 'cycles'),
    svg('polygon', {points: [...steps(it => it.longest), ...steps(it => it.shortest).reverse()].join(' ')}),
    svg('polyline', {points: steps(it => it.mean).join(' ')}));
  explainOnHover(chart, event => {
    const box = chart.getBoundingClientRect();
    const at = (event.clientX - box.left) * width / box.width;
    const it = points.find(point => at < x(point.last + 0.5)) ?? points.at(-1);
    return [
      it.first === it.last ? `Iteration ${count(it.first)}` : `Iterations ${count(it.first)} to ${count(it.last)}`,
      `${count(it.mean)} cycles, from ${count(it.shortest)} to ${count(it.longest)}`,
    ];
  });
  return chart;
}

function loopsSection(kernel, code) {
  const MOST_LOOPS = 6;
  const entered = kernel.loops.map((loop, at) => ({...loop, points: kernel.iterations[at]}))
    .filter(it => it.mean_cycles);
  const shown = [...entered].sort((a, b) => b.cycles - a.cycles).slice(0, MOST_LOOPS).sort((a, b) => a.first - b.first);
  const card = loop => {
    const header = code.at.get(loop.header);
    const name = ['Loop', header?.vaddr, loop.source && fileName(loop.source)].filter(Boolean).join(' ');
    const facts = [
      `${count(loop.mean_cycles)} cycles an iteration`,
      loop.mean_trips && plural(loop.mean_trips, 'trip'),
      `${percent(loop.cycles / kernel.cycles)} of the cycles`,
    ];
    return el('.card.chart',
      el('h3', header ? link(name, () => code.goTo(header)) : name),
      el('p.caption', facts.filter(Boolean).join(' · ')),
      loop.points.length > 0
        ? iterationChart(loop.points)
        : el('p.caption', 'The dataset does not hold each iteration.'));
  };
  const caption = [
    'The line is the mean over all waves, and the band runs from the shortest to the longest.',
    "A loop's last pass is left out.",
    shown.some(loop => loop.points.some(it => it.first < it.last)) &&
      'Long loops are summarised in ranges of iterations.',
    entered.length > shown.length && `These are the ${shown.length} costliest of ${count(entered.length)} loops.`,
  ];
  return shown.length > 0 &&
    section('loops', 'Cycles per iteration', caption.filter(Boolean).join(' '), el('.charts', shown.map(card)));
}

