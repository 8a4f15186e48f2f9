// Fills in the page's sections.

// In the order of chain.h's uses, and of tareador.h's costs.
const USE_COLOURS = ['--work', '--imbalance', '--transfers', '--messages', '--overhead', '--builds', '--program'];
const WORK = 0;
const COSTS = ['length', 'dependency', 'concurrency'];
const MOST_ROWS = 200;

const report = JSON.parse(byId('report-data').textContent);
const workers = report.workers.filter((worker) => !worker.repeated);
const busiestKernels = report.kernels.filter((kernel) => kernel.count > 0)
  .sort((one, other) => other.caused[WORK] - one.caused[WORK]);
busiestKernels.forEach((kernel, place) => { kernel.colour = seriesColour(place); });

function ledgerBar(ledger, className) {
  const whole = sum(ledger);
  const title = (use) => `${report.uses[use]}: ${formatTime(ledger[use])}, ${formatShare(ledger[use], whole)}`;
  return bar(ledger.map((value, use) => ({ colour: USE_COLOURS[use], value, title: title(use) })), whole, className);
}

function showHeading() {
  const { run } = report;
  const ranks = run.ranks > 1 ? ` in ${run.ranks} ranks` : '';
  byId('run').append(`Yoke ${run.version} · ${run.machine} · ${counted(workers.length, 'worker')}${ranks} · scheduler ${run.scheduler}`);
  if (run.simulated) byId('run').append(element('span', 'badge', 'Simulated: these times were not measured'));
  if (!run.complete) byId('run').append(element('span', 'badge', 'Incomplete: the run failed, or records were lost'));
  byId('verdict').append(report.verdict);
  document.title = `Yoke report: ${run.simulated ? 'simulated ' : ''}${run.machine}, ${run.scheduler}`;
}

function showOverview() {
  const figure = (name, value) => element('div', '', element('dt', '', name), element('dd', '', value));
  const whole = sum(report.total);
  const legend = report.total.flatMap((time, use) =>
    (time > 0 ? [keyed(USE_COLOURS[use], `${report.uses[use]} ${formatShare(time, whole)}`)] : []));
  byId('overview').append(
    element('dl', 'figures',
      figure(report.run.simulated ? 'simulated span' : 'span', formatTime(report.run.span)),
      figure('tasks and chunks', formatCount(sum(report.kernels.map((kernel) => kernel.count)))),
      figure('time in kernels', formatTime(report.work)),
      figure('their longest chain', formatTime(report.longestChain)),
      figure('parallelism', report.longestChain > 0 ? (report.work / report.longestChain).toFixed(1) : '–')),
    ledgerBar(report.total, 'large'), element('div', 'legend', ...legend));
}

function findingCard({ use, title, detail, remedies }) {
  const withCode = (text) => text.split('`').map((part, place) => (place % 2 ? element('code', '', part) : part));
  const share = element('span', 'muted', ` · ${formatShare(report.total[use], sum(report.total))} of the time`);
  return coloured(element('section', 'card finding', element('h3', '', title, share), element('p', '', detail),
    element('ul', '', ...remedies.map((remedy) => element('li', '', ...withCode(remedy))))), USE_COLOURS[use]);
}

function showTimeline() {
  const slices = new Slices(report, JSON.parse(byId('slice-data').textContent), report.kernels.map((kernel) => kernel.colour));
  const shown = new Timeline(byId('timeline'), slices, report.run.span);
  byId('zoom-in').onclick = () => shown.zoom(2);
  byId('zoom-out').onclick = () => shown.zoom(1 / 2);
  byId('zoom-all').onclick = () => shown.zoom(0);
  byId('only-path').onchange = (event) => {
    shown.onlyPath = event.target.checked;
    shown.drawSoon();
  };
  const others = [['--transfers', 'transfers'], ['--messages', 'messages'], ['--overhead', 'allocating and combining'],
    ['--builds', 'builds'], ['--program', 'the program waits']].filter(([colour]) => slices.colours.has(colour));
  const pathKey = keyed('--critical', 'critical path');
  pathKey.firstChild.classList.add('line');
  byId('timeline-legend').append(
    ...busiestKernels.slice(0, 2 * SERIES_COLOURS).map((kernel) => keyed(kernel.colour, kernel.name)),
    ...others.map(([colour, text]) => keyed(colour, text)), pathKey);
  return shown;
}

function showShares() {
  byId('shares-card').hidden = report.loops.length === 0 || report.workers.length === 1;
  byId('shares').append(...report.loops.map((loop) => sharesChart(loop, report)));
  byId('shares-legend').append(...colourWorkers(report.workers));
}

function showLosses() {
  const uses = [...report.uses.keys()].filter((use) => report.total[use] + report.path[use] > 0);
  const row = (name, ledger) => [name, ledgerBar(ledger), ...uses.map((use) => formatShare(ledger[use], sum(ledger)))];
  byId('losses').append(table(['', '', ...uses.map((use) => keyed(USE_COLOURS[use], report.uses[use]))], [
    row(element('strong', '', 'all workers'), report.total),
    row(element('strong', '', 'critical path'), report.path),
    ...workers.map((worker) => row(worker.name, worker.spent)),
  ]));
}

function showKernels() {
  const whole = sum(report.total);
  byId('kernels').append(table(
    ['kernel', 'tasks and chunks', 'time', 'mean', 'of the critical path', "workers' time lost waiting on it"],
    busiestKernels.slice(0, MOST_ROWS).map(({ name, colour, count, caused, onPath }) => [
      keyed(colour, name), formatCount(count), formatTime(caused[WORK]), formatTime(caused[WORK] / count),
      formatShare(onPath, report.run.span), formatShare(sum(caused) - caused[WORK], whole),
    ])));
}

function showOptimisations() {
  byId('optimisations-card').hidden = report.optimisations.length === 0;
  byId('optimisations').append(table(['loop', 'tiling', 'fusion', 'compiled variants'],
    report.optimisations.slice(0, MOST_ROWS).map(({ name, verdicts }) => [name, ...verdicts])));
}

function showRanking() {
  const colour = (cost) => `--cost-${cost}`;
  const costBar = (costs) => bar(
    costs.map((value, cost) => ({ colour: colour(cost), value, title: `${COSTS[cost]}: ${value.toFixed(2)}` })),
    report.ranking[0].total);
  byId('ranking-card').hidden = report.ranking.length < 2;
  byId('ranking').append(table(['kernel', '', 'cost', 'longest', 'most dependencies', 'workers busy'],
    report.ranking.slice(0, MOST_ROWS).map(({ kernel, raw, normalised, total }) => [
      keyed(report.kernels[kernel].colour, report.kernels[kernel].name), costBar(normalised), total.toFixed(2),
      formatTime(raw[0]), formatCount(raw[1]), raw[2] > 0 ? (1 / raw[2]).toFixed(2) : '–',
    ])));
  byId('ranking-legend').append(...COSTS.map((name, cost) => keyed(colour(cost), name)));
}

showHeading();
showOverview();
byId('findings').append(...report.findings.map(findingCard));
const timeline = showTimeline();
showShares();
showLosses();
showKernels();
showOptimisations();
showRanking();
