process.env.REDTAIL_DEV = '1';
await import('./start.mjs');

export {};
