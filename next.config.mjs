/**
 * @param {string} phase
 * @returns {import('next').NextConfig}
 */
export default function configure(phase) {
  return {
    // Relative addresses let a proxy put the page under any path.
    ...(phase === 'phase-production-build' && { output: 'export', assetPrefix: '.' }),
    allowedDevOrigins: ['127.0.0.1'],
    agentRules: false,
    devIndicators: false,
    // `npm test` checks the types of the whole project.
    typescript: { ignoreBuildErrors: true },
  };
}
