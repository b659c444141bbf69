// Puts the page together, and shows one kernel at a time. The address ends in that kernel's variant.

const data = JSON.parse(document.getElementById('data').textContent);
const kernelView = el('');
let timeline;

function showKernel(kernel) {
  const code = new CodeView(kernel);
  timeline = new Timeline();
  kernelView.replaceChildren(el('',
    kernelHeading(kernel),
    el('.overview', findingsSection(kernel, code), stallsSection(kernel)),
    code.element,
    flameSection(kernel, code),
    loopsSection(kernel, code),
    timelineSection(kernel, timeline)));
  if (code.element) code.start();
  if (kernel.timelines.length > 0) timeline.start();
  kernelButtons.forEach((button, at) => { button.ariaPressed = data.kernels[at] === kernel; });
}

function kernelButton(kernel) {
  const measure = kernel.cycles ? 'cycles' : 'samples';
  const name = shortName(kernel.name);
  const hasTwin = data.kernels.some(other => other !== kernel && shortName(other.name) === name);
  const onclick = () => {
    history.replaceState(null, '', `#${kernel.variant}`);
    showKernel(kernel);
    scrollTo(0, 0);
  };
  return el('button', {onclick, title: kernel.name},
    el('b', name),
    hasTwin && el('small', kernel.variant),
    el('small', `${count(kernel[measure])} ${measure}`),
    bar(kernel[measure] / largest(data.kernels, it => it[measure]), 'accent'));
}

const kernelButtons = data.kernels.map(kernelButton);
document.title = `${data.title} · wavelake report`;
document.body.append(
  el('nav',
    el('.brand', el('small', `wavelake ${data.version}`), el('b', data.title), data.filters && el('code', data.filters)),
    kernelButtons,
    data.left_out > 0 && el('p.caption', `This leaves out ${plural(data.left_out, 'cheaper kernel')}.`)),
  el('main',
    data.warning && el('p.warning', prose(data.warning)),
    data.leading_tables.map(tableSection),
    kernelView,
    data.tables.map(tableSection)),
  tooltip);
showKernel(data.kernels.find(kernel => `#${kernel.variant}` === location.hash) ?? data.kernels[0]);

const redraw = () => timeline.trace && timeline.draw();
addEventListener('resize', redraw);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw);
