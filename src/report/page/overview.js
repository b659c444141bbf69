// A kernel's heading, its findings and its stall breakdown.

function kernelHeading(kernel) {
  const figure = (value, label, title = '') => value != null && el('.figure', {title}, el('b', count(value)), label);
  const where = [kernel.gpu, `variant ${kernel.variant}`, kernel.captures > 1 && plural(kernel.captures, 'capture')];
  return el('header.kernel',
    el('.name',
      el('h1', shortName(kernel.name)),
      el('p.signature', kernel.name),
      el('p.caption', where.filter(Boolean).join(' · '))),
    el('.figures',
      figure(kernel.cycles, 'cycles', 'Summed over the traced waves, so not elapsed time'),
      figure(kernel.exposed, 'exposed cycles', 'Cycles in which a SIMD held waves and did no work'),
      figure(kernel.hits, 'instructions', 'Executions, counted for each traced wave'),
      figure(kernel.samples, 'PC samples'),
      figure(kernel.vgprs, 'VGPRs'),
      figure(kernel.sgprs, 'SGPRs')));
}

function findingsSection(kernel, code) {
  const card = finding => {
    const vaddr = finding.vaddr != null && `0x${finding.vaddr.toString(16)}`;
    const found = vaddr && code.instructions.find(it => it.vaddr === vaddr && it.text === finding.instruction);
    const instruction = [vaddr, finding.instruction].filter(Boolean).join(' ');
    return el('details.card', {open: finding.rank <= 2},
      el('summary',
        el('h3', finding.finding),
        finding.gain_share != null && el('span.gain', el('small', 'up to '), percent(finding.gain_share))),
      el('',
        el('p', prose(finding.evidence)),
        instruction && el('p.where',
          found ? link(instruction, () => code.goTo(found)) : instruction,
          finding.cause && ` for ${finding.cause}`),
        finding.source && el('p.where', finding.source, finding.text && `: ${finding.text}`),
        finding.remedy && el('p.remedy', prose(finding.remedy))));
  };
  const caption = "Each gain is an upper bound on the kernel's time saved, and gains overlap.";
  return kernel.findings.length > 0 && section('findings', 'Findings', caption, kernel.findings.map(card));
}

function stallsSection(kernel) {
  const MOST_ROWS = 20;
  const methods = new Map();
  for (const row of kernel.stalls) entry(methods, row.method, []).push(row);
  const breakdown = ([method, rows]) => {
    const share = row => row.share ?? row.sample_share;
    const most = largest(rows, share);
    const hasExposed = rows.some(row => row.exposed != null);
    const rest = rows.slice(MOST_ROWS);
    return el('table.stalls',
      el('tr',
        el('th', method === 'host_trap' ? 'sampled instruction' : 'reason'), el('th'), el('th.number', 'share'),
        el('th.number', method ? `${method.replace('_', '-')} samples` : 'cycles'),
        hasExposed && el('th.number', {title: 'The cycles that no other wave hid'}, 'exposed')),
      rows.slice(0, MOST_ROWS).map(row => el('tr',
        el('td', el('code', row.reason ?? row.instruction), el('small', row.meaning)),
        el('td.bars', bar(share(row) / most, reasonKind(row.reason ?? row.instruction))),
        el('td.number', percent(share(row))),
        el('td.number', count(row.total_cycles ?? row.samples)),
        hasExposed && el('td.number', row.exposed != null && count(row.exposed)))),
      rest.length > 0 && el('tr',
        el('td', plural(rest.length, 'other')), el('td'),
        el('td.number', percent(sum(rest, share))), el('td.number', count(sum(rest, row => row.samples)))));
  };
  const caption = methods.has('host_trap')
    ? 'Host-trap samples have no stall reasons, and can land up to two instructions after the cause.'
    : 'What the waves were doing.';
  return methods.size > 0 && section('stalls', 'Stalls', caption, [...methods].map(breakdown));
}

