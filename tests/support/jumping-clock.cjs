// Preloaded into a server: each SIGUSR2 moves its wall clock an hour ahead or two hours back.
const now = Date.now;
let jumps = 0;
Date.now = () => now() + [0, 3_600_000, -3_600_000][jumps % 3];
process.on('SIGUSR2', () => jumps++);
