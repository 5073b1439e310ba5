import { createAgent } from 'redtail-agent';
import { captureConsole } from 'redtail-agent/console';

captureConsole(createAgent({ service: 'console-example' }));

console.log('order placed', { orderId: 7, password: 'hunter2' });
console.error(new Error('the database is on fire'));
