// Source beside assembly. Selecting in either marks its counterpart, and a wait leads to what it waited for.

const MEASURES = {
  cycles: 'cycles',
  exposed: 'exposed cycles',
  blamed: 'cycles, waits blamed on their loads',
  samples: 'samples',
};

class CodeView {
  constructor(kernel) {
    this.kernel = kernel;
    this.measure = kernel.cycles ? 'cycles' : 'samples';
    this.marked = new Set();
    this.lanes = largest(kernel.loops, loop => loop.lane + 1);
    this.connect(kernel.code);

    this.assembly = new LongList('assembly', row => (row.remark ? this.remarkRow(row) : this.instructionRow(row)));
    this.source = new LongList('source', line => (line.isGap ? el('.row.remark', '⋯') : this.sourceRow(line)));
    const onchange = ({target}) => this.open(this.files[target.value]);
    this.fileChoice = el('select', {ariaLabel: 'Source file', onchange},
      this.files.map((file, value) => el('option', {value}, file.path)));
    this.detail = el('.detail');
    this.onmeasure = () => {};
    this.element = this.instructions.length > 0 && this.layout();
  }

  /** Turns the numbers of the data into references. */
  connect({instructions, frames, names, files}) {
    this.files = files.map(({path, lines}) => {
      const file = {path};
      file.lines = new Map(lines.map(([number, text]) => [number, {file, number, text, instructions: []}]));
      return file;
    });
    const stacks = [];
    for (const [caller, name, file, line] of frames) {
      stacks.push([...(stacks[caller] ?? []), {name: names[name], line: this.files[file]?.lines.get(line)}]);
    }
    this.instructions = instructions.map(it =>
      ({...it, home: names[it.home], stack: stacks[it.frame] ?? [], waits: []}));
    this.at = new Map(this.instructions.map(it => [it.at, it]));
    for (const it of this.instructions) {
      it.lines = [...new Set(it.stack.map(frame => frame.line).filter(Boolean).reverse())];
      it.lines.forEach(line => line.instructions.push(it));
      it.causes?.forEach(({at, cycles}) => this.at.get(at)?.waits.push({at: it.at, cycles}));
    }
  }

  layout() {
    const measures = Object.entries(MEASURES).filter(([measure]) => this.kernel[measure] > 0);
    const choice = el('select', {id: 'measure', onchange: () => this.weigh(choice.value)},
      measures.map(([value, text]) => el('option', {value}, text)));
    const leftOut = this.kernel.code.length - this.instructions.length;
    const caption = [
      this.files.length > 0
        ? 'Select a line or an instruction to see its counterpart. A line includes the code inlined into it.'
        : 'This code has no source lines. Compile with -g to get them.',
      leftOut > 0 && `To keep the page small, the ${plural(leftOut, 'cheapest instruction')} are left out.`,
    ];
    return section('code', 'Source and assembly', caption.filter(Boolean).join(' '),
      el('.tools', el('label', 'Heat by ', choice), link('Next hottest instruction', () => this.selectNextHottest())),
      el('.card',
        el('.panes',
          this.files.length > 0 && el('.pane', el('.title', this.fileChoice), this.source.element),
          el('.pane', el('.title.row', this.columnNames = el('span.columns')), this.assembly.element)),
        this.detail));
  }

  /** Once the element is in the page. */
  start() {
    this.weigh(this.measure);
    this.assembly.show(this.rows());
    if (this.files.length > 0) this.open(this.files[0]);
    this.selectNextHottest();
  }

  /** The instructions, and remarks where a function starts or some are left out. */
  rows() {
    return this.instructions.flatMap((it, index) => {
      const before = this.instructions[index - 1];
      const skipped = it.at - (before?.at ?? -1) - 1;
      const remarks = [skipped > 0 && `⋯ ${count(skipped)} left out`, before && it.home !== before.home && it.home];
      return [...remarks.filter(Boolean).map(remark => ({remark})), it];
    });
  }

  cost(instruction) {
    return instruction[this.measure] ?? 0;
  }

  share(cost) {
    return percent(cost / this.kernel[this.measure]);
  }

  weigh(measure) {
    this.measure = measure;
    const lines = this.files.flatMap(file => [...file.lines.values()]);
    for (const line of lines) line.cost = sum(line.instructions, it => this.cost(it));
    this.hottestLine = largest(lines, line => line.cost);
    this.ranking = [...this.instructions].sort((a, b) => this.cost(b) - this.cost(a));
    this.rank = -1;
    const digits = (name, value) => Math.max(name.length, count(largest(this.instructions, value)).length);
    this.element.style.setProperty('--cost-digits', digits(measure, it => this.cost(it)));
    this.element.style.setProperty('--hits-digits', digits('hits', it => it.hits));
    this.columnNames.replaceChildren(
      el('span.share', 'share'), el('span.amount', measure), this.kernel.hits ? el('span.amount', 'hits') : '',
      el('span.address', 'address'), this.brackets(-1), 'instruction');
    this.assembly.draw();
    this.source.draw();
    this.onmeasure();
  }

  open(file) {
    if (file === this.file) return;
    this.file = file;
    this.fileChoice.value = this.files.indexOf(file);
    const follows = line => line.number === 1 || file.lines.has(line.number - 1);
    this.source.show([...file.lines.values()].flatMap(line => (follows(line) ? [line] : [{isGap: true}, line])));
  }

  heatedRow(cost, hottest, onclick, ...cells) {
    const row = el('.row', {onclick}, el('span.share', cost > 0 && this.share(cost)), cells);
    row.style.setProperty('--heat', cost > 0 ? Math.sqrt(cost / hottest).toFixed(3) : 0);
    row.classList.toggle('cold', !(cost > 0));
    return row;
  }

  sourceRow(line) {
    const text = line.text ?? el('i', 'the capture lacks this line');
    const row = this.heatedRow(line.cost, this.hottestLine, () => this.selectLine(line),
      el('span.line', String(line.number)), el('span.text', text));
    row.classList.toggle('selected', line === this.line);
    row.classList.toggle('marked', Boolean(this.selected?.lines.includes(line)));
    return row;
  }

  remarkRow({remark}) {
    return el('.row.remark', remark);
  }

  instructionRow(it) {
    const cause = this.at.get(it.causes?.find(({at}) => at != null)?.at);
    const row = this.heatedRow(this.cost(it), this.cost(this.ranking[0]), () => this.select(it),
      el('span.amount', this.cost(it) > 0 && count(this.cost(it))),
      this.kernel.hits > 0 && el('span.amount', it.hits > 0 && count(it.hits)),
      el('span.address', it.vaddr), this.brackets(it.at), el('span.text', it.text),
      cause && link(`↖ ${cause.vaddr ?? ''} ${cause.text.split(' ')[0]}`, () => this.select(cause)));
    const isTied = ({at}) => at === it.at;
    row.classList.toggle('selected', it === this.selected);
    row.classList.toggle('marked', this.marked.has(it));
    row.classList.toggle('tied', Boolean(this.selected?.causes?.some(isTied) || this.selected?.waits.some(isTied)));
    return row;
  }

  brackets(at) {
    const around = this.kernel.loops.filter(loop => loop.first <= at && at <= loop.last);
    return el('span.brackets', Array.from({length: this.lanes}, (_, lane) => {
      const loop = around.find(it => it.lane === lane);
      return el(loop ? `i.within${at === loop.first ? '.first' : ''}${at === loop.last ? '.last' : ''}` : 'i');
    }));
  }

  selectNextHottest() {
    this.rank = this.cost(this.ranking[this.rank + 1] ?? {}) > 0 ? this.rank + 1 : 0;
    this.select(this.ranking[this.rank]);
  }

  /** From another section. */
  goTo(instruction) {
    this.select(instruction);
    this.element.scrollIntoView();
  }

  select(instruction, line = instruction.lines[0]) {
    Object.assign(this, {selected: instruction, marked: new Set()});
    this.showLine(line);
    this.assembly.reveal(instruction);
    this.describe(instruction);
  }

  selectLine(line, instructions = line.instructions) {
    Object.assign(this, {selected: null, marked: new Set(instructions)});
    this.showLine(line);
    const costliest = this.ranking.filter(it => this.marked.has(it));
    this.assembly.reveal(costliest[0]);
    const entries = costliest.slice(0, 5).map(it => el('li', el('b', this.share(this.cost(it))), this.linkTo(it)));
    this.detail.replaceChildren(el('',
      el('h4', `${fileName(line.file.path)}:${line.number} · ${plural(instructions.length, 'instruction')}`),
      el('ul', entries)));
  }

  showLine(line) {
    this.line = line;
    if (line) this.open(line.file);
    this.source.reveal(line);
  }

  linkTo(instruction) {
    return link(`${instruction.vaddr ?? ''} ${instruction.text}`, () => this.select(instruction));
  }

  describe(it) {
    const block = (title, entries) => entries.length > 0 && el('', el('h4', title), el('ul', entries));
    const reasons = isSampled => {
      const rows = (it.reasons ?? []).filter(([, , sampled]) => sampled === isSampled);
      const whole = sum(rows, ([, amount]) => amount);
      return rows.map(([reason, amount]) =>
        el('li', el('b', percent(amount / whole)), swatch(reasonKind(reason), reason)));
    };
    const unlisted = at => (at == null ? 'nothing known to be outstanding' : 'an instruction that is left out');
    const ties = list => list.map(({at, cycles}) =>
      el('li', el('b', count(cycles)), this.at.has(at) ? this.linkTo(this.at.get(at)) : unlisted(at)));
    const frames = it.stack.filter(frame => frame.line).reverse().map(({name, line}) => el('li',
      link(`${fileName(line.file.path)}:${line.number}`, () => this.select(it, line)),
      name && ` in ${shortName(name)}`));
    const blocks = [
      block('Its cycles', reasons(0)),
      block('Its samples', reasons(1)),
      block('Waited for, in cycles', ties(it.causes ?? [])),
      block('Awaited by, in cycles', ties(it.waits)),
      block('Inline frames', frames),
    ];
    this.detail.replaceChildren(...blocks.filter(Boolean));
  }
}

