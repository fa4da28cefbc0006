// A job that came from a real Gitea, and is waiting at the gate.
await until(() => having('.slot.running', 'Wait'));
one('.slot a').click();
await until(() => inSight(row('live 2')) && one('.head .facts'));
expect('where it is from', [...one('.head .facts').children].slice(0, 2).map(fact => fact.textContent), ['demo/app', 'main']);
const server = await shell('echo "$GITEA_URL"');
expect('the link to its server', having('.head .facts a', 'On ').href.startsWith(`${server}/demo/app`));
expect('the registration', text('#status .server').split(': ')[0], server.replace('http://', ''));
await openGate();
await until(() => text('.quote.cause pre') === 'error: it broke' && inSight(one('.row.chosen')));
