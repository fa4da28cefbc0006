// Runs, their filters, cancelling one, artifacts and the statistics.
await shell(`git init -q -b main; git commit -q --allow-empty -m one`);
const flaky = String.raw`
  test:
    steps: [{name: Check, run: 'test -e "$BOX/out/mended" || { echo "error: the valve stuck"; exit 1; }'}]`;
await submit(flaky, '-f');
await submit(flaky, '-f');
await shell('touch "$BOX/out/mended"; git checkout -q -b fix+it');
await submit(flaky, '-f');

await shell(String.raw`cat > "$BOX/out/upload.js" <<'END'
const {ACTIONS_RUNTIME_TOKEN: token, ACTIONS_RESULTS_URL: url} = process.env;
const [, run, job] = JSON.parse(Buffer.from(token.split('.')[1], 'base64url')).scp.split(':');
const call = async (method, request) => (await fetch(url + 'twirp/github.actions.results.api.v1.ArtifactService/' + method, {
  method: 'POST', headers: {authorization: 'Bearer ' + token},
  body: JSON.stringify({workflow_run_backend_id: run, workflow_job_run_backend_id: job, name: 'report.html', ...request})})).json();
call('CreateArtifact', {mime_type: 'text/html'}).then(made => fetch(made.signed_upload_url, {method: 'PUT', body: 'made'}))
  .then(() => call('FinalizeArtifact', {size: '4'}));
END
printf 'name: upload\ndescription: Uploads\nruns: {using: node20, main: upload.js}\n' > action.yml; mv "$BOX/out/upload.js" .`);
await submit(String.raw`
  pack:
    steps: [{uses: actions/checkout@v4}, {uses: ./}]
  wait:
    needs: pack
    name: a very long name for a job of a matrix, which differs from the next only far along ($` + String.raw`{{ matrix.n }})
    strategy: {fail-fast: false, max-parallel: 2, matrix: {n: [one, two, three]}}
    steps: [{run: exec sleep 600}]
  ship:
    needs: pack
    steps: [{run: exec sleep 600}]
  tidy:
    needs: wait
    if: always()
    steps: [{run: exit 1}]`, '', 'name: Nightly\non: push');

const runs = () => all('.runs h3').map(heading => heading.textContent).join();
await until(() => runs() === 'Nightly #4,CI #3,CI #2,CI #1' && text('.slot.running').includes('(one)'));
expect('a run says what it was', [...all('.runs .facts')[3].children].slice(0, 3).map(fact => fact.textContent),
  ['local/project', 'main', await shell('git rev-parse --short=7 HEAD')]);
await audit('the runs');

await until(() => having('option', 'fix+it'));
one('[name=branch]').focus();
type('[name=branch]', 'fix+it');
await until(() => runs() === 'Nightly #4,CI #3');
type('[name=workflow]', 'CI');
await until(() => runs() === 'CI #3');
expect('filters are in the address', [location.hash, document.activeElement.name], ['#runs&branch=fix%2Bit&workflow=CI', 'branch']);
await go('runs&conclusion=failure&since=1h&repository=local%2Fproject');
await until(() => runs() === 'CI #2,CI #1');
expect('and the address in the filters', all('select').map(select => select.value), ['local/project', '', '', 'failure', '1h']);
await go('runs&branch=absent');
await until(() => having('main p', 'No job matches'));

await go('job=5');
await until(() => all('.siblings .name').length === 4);
expect('no name is cut', all('.siblings .name').filter(name => name.scrollWidth > name.clientWidth || name.scrollHeight > name.clientHeight), []);
await go('run=4');
const artifact = await until(() => having('.artifacts a', 'report.html'));
expect('an artifact', await (await fetch(artifact.href)).text(), 'made');
await audit('a run');
having('button', 'Cancel the run').click();
expect('that is acknowledged', text('button.danger'), 'Cancelling…');
await until(() => text('.head .badge') === 'cancelled' && !one('button.danger'));
expect('the daemon cancels rows that were not due yet, and lets always() run', all('.timeline .mark').map(mark => mark.title),
  ['success', ...Array(4).fill('cancelled'), 'failure']);

await go('stats&workflow=CI');
await until(() => one('.tiles'));
const cells = title => [...one(`[data-key="${title}"] tbody tr`).children].map(cell => cell.textContent);
expect('the totals', all('.tiles dd').slice(0, 2).map(figure => figure.textContent), ['3', '67%']);
expect('a job', [...cells('Each job').slice(1, 3), ...all('[data-key="Each job"] .bars > * > *').map(bar => bar.className)],
  ['3', '67%', 'failure', 'failure', 'success']);
expect('the plots', all('.chart').map(chart => !!chart.querySelector('.bars')), [true, true, true]);
expect('failures are plotted', one('.chart .bars .failure').offsetHeight > 20);
expect('a slow step', text('[data-key="The slowest steps"]').includes('Check'));
expect('a cause', cells('Causes that recur').slice(0, 3), ['error: the valve stuckCheck', '2', '2']);
expect('a flaky job', /failed in job [12]passed in job 3$/.test(cells('Flaky jobs')[2]));
await audit('the statistics');

await submit(String.raw`
  t:
    steps: [{run: exit 1}]`, '--hold-on-failure');
await go('runs');
(await until(() => having('.slot.held', 'held for debugging'))).querySelector('a').click();
await until(() => text('.head .badge') === 'held' && /stoker shell \d+/.test(text('.box.held')));
await stoker('pause --reason "<b>new disks</b>"');
await until(() => text('#paused').includes('<b>new disks</b>'));
await audit('a held job and a pause');
having('button', 'Cancel').click();
await until(() => !one('.box.held') && !one('button.danger'));

// While the daemon is paused these only wait, and so cost nothing.
await submit(`
  t:
    strategy: {matrix: {n: [${[...Array(100).keys()]}]}}
    steps: [{run: exit 0}]`);
await go('run=6');
(await until(() => having('button', 'Cancel the run'))).click();
await until(() => all('.timeline .mark.cancelled').length === 100);
await stoker('resume');
await go('runs');
await until(() => runs() === 'CI #6' && !text('#paused'));
having('a', 'Older').click();
await until(() => runs() === 'CI #5,Nightly #4,CI #3,CI #2,CI #1' && !having('a', 'Older'));
having('a', 'Newest').click();
await until(() => runs() === 'CI #6');

// It has no `uses`, and so no snapshot with a commit of its own.
for (const code of [1, 0]) await submit(`\n  t:\n    steps: [{run: exit ${code}}]`, '-f', 'name: Mended\non: push');
expect('a workflow that was mended is not flaky', JSON.parse(await stoker('stats --json')).flaky.map(job => job.workflow), ['CI']);
