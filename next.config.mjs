/**
 * @param {string} phase
 * @returns {import('next').NextConfig}
 */
export default function configure(phase) {
  return {
    // Relative addresses let a proxy put the page under any path.
    ...(phase === 'phase-production-build' && { output: 'export', assetPrefix: '.' }),
    agentRules: false,
    devIndicators: false,
    // `npm test` checks the types of the whole project.
    typescript: { ignoreBuildErrors: true },
  };
}
