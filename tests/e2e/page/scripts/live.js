// A running job's log: following it, reading it meanwhile, and losing the daemon.
await until(() => having('main p', 'No job has run here yet'));
await submit(String.raw`
  t:
    steps:
      - name: First
        run: |
          seq -f early-%g 300; echo '# Half way' > "$GITHUB_STEP_SUMMARY"; puppet wait
      - name: Second
        run: |
          seq -f second-%g 100; echo ::group::Compiling; echo inside-$?; puppet wait
          echo ::endgroup::; seq -f third-%g 100; puppet wait
          seq -f cut-%g 100; puppet wait
          seq -f reloaded-%g 100; puppet wait
          echo needle-$?; seq -f last-%g 100; puppet wait
      - {name: Tidy, if: always(), run: puppet wait}`);
await until(() => text('.slot.running').includes('First') && text('#status').includes('1 of 1 slots busy'));
one('.slot a').click();
await until(() => inSight(row('early-300')));
const elapsed = text('.elapsed time');
await until(() => text('.elapsed time') !== elapsed);

step('Set up job').focus();
await host.press('Tab');
const heading = document.activeElement;
expect('Tab leads to the next step', heading === step('First'));
await host.press('Enter');
expect('Enter folds it', [isOpen(heading), !!row('early-300')], [false, false]);
await host.press('Enter');
expect('and opens it', isOpen(heading));
await scrollLog(1e6);

await openGate();
await until(() => text('.markdown h3') === 'Half way' && step('Second') && inSight(row('inside-0')));
expect('the focus stays', document.activeElement === heading);
expect('a step that was open stays so', [isOpen(heading), heading.querySelector('.mark').title], [true, 'success']);

await scrollLog(2000);
const read = all('.sheet .row').find(inSight);
const place = () => read.getBoundingClientRect().top - one('.log').getBoundingClientRect().top;
const [before, height] = [place(), one('.log').scrollHeight];
getSelection().selectAllChildren(read.querySelector('.text'));
const selected = `${getSelection()}`;
await openGate();
await until(() => one('.log').scrollHeight >= height + 2000);
expect('the reader is left in place', place(), before);
await scrollLog(1e6);
expect('the selection outlasts scrolling', [`${getSelection()}`, /^early-\d+$/.test(selected)], [selected, true]);
getSelection().empty();
await scrollLog(one('.log').scrollTop - 100);
having('button', 'Follow').click();
await until(() => inSight(row('third-100')));

await host.cut(true);
await until(() => text('.notice.broken').includes('may not be the whole log') && text('#trouble').includes('does not answer'));
await openGate();
await host.cut(false);
await until(() => inSight(row('cut-100')) && !one('.notice.broken') && !text('#trouble'));

await stoker('reload');
await openGate();
await until(() => inSight(row('reloaded-100')) && !text('#trouble'));
expect('no line is lost or doubled', row('reloaded-100').firstChild.textContent,
  await stoker(`logs 1 | grep -n ' reloaded-100$' | cut -d: -f1`));

type('input', 'needle-0');
expect('a search of a log that goes on', text('.tally'), 'Not found so far');
await openGate();
await until(() => text('.tally') === '1 of 1 so far' && inSight(row('needle-0')));

having('button', 'Cancel').click();
expect('Cancel is acknowledged', [text('.head .badge'), text('button.danger')], ['cancelling…', 'Cancelling…']);
await until(() => step('Tidy'));
await audit('a running job');
await openGate();
await until(() => text('.box.cancelled') === 'The job was cancelled on request.' && text('.tally') === '1 of 1');

// Somebody else on the port would have heard all this.
const heard = await host.heard();
expect('the token is never sent', heard.includes(location.pathname.split('/')[2]), false);
const passes = [...new Set(heard.match(/\/page\/\w{32}\//g))];
expect('a pass ends with its daemon', await Promise.all(passes.map(async pass => (await fetch(`${pass}v1/status`)).status)), [401, 200]);

await stoker('page --renew');
await until(() => text('#trouble').includes('has been renewed'));
